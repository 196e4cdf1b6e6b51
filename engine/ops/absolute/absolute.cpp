#include "engine/op_api/declare.h"

namespace loupe::ops::absolute {
namespace {

using enum Binary;

TensorSpec infer(const Attributes&, const InputSpecs& inputs) {
    const TensorSpec& x = realInput(inputs, "x");
    if (x.dtype == DType::Bool) fail("x must be an integer or a float, got bool");
    return x;
}

void run(Call& call) {
    const Tensor& x = call.input("x");
    const Tensor zero = Tensor::scalar(x.dtype(), 0);
    call.set(choose(call, combine(call, Greater, x, zero), x, combine(call, Subtract, zero, x)));
}

Tensor gradient(Backward& back) {
    const Tensor& x = back.input("x");
    const Tensor zero = Tensor::scalar(x.dtype(), 0);
    return combine(back, Subtract, masked(back, combine(back, Greater, x, zero), back.incoming),
                   masked(back, combine(back, Greater, zero, x), back.incoming));
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "abs",
        .title = "Absolute value",
        .group = "Arithmetic",
        .summary = "x without its sign, in x's dtype.",
        .details = "The lowest value of a signed integer wraps, and stays as it is. The gradient at 0 is 0.",
        .ports = {{"x", "An integer or a float."}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .elementwise = true,
        .script = {.counterpart = Counterpart{"abs", "abs", "abs"}},
    });
}

} // namespace loupe::ops::absolute
