#include "engine/op_api/declare.h"

namespace loupe::ops::softmax {
namespace {

using enum Binary;

/// Returns the shape of x with one entry along the axis.
Shape totalsShape(const Invocation& call) {
    Shape shape = call.input("x").shape();
    shape[checkedAxis(call.attrs.integer("axis"), static_cast<int>(shape.size()))] = 1;
    return shape;
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = realInput(inputs, "x");
    checkedAxis(attrs.integer("axis"), x.rank());
    return {floatDTypeOf(x.dtype), x.shape};
}

void run(Call& call) {
    const Tensor x = castTo(call, call.input("x"), computeDTypeOf(call.result.dtype));
    if (x.size() == 0) return call.set(castTo(call, x, call.result.dtype));
    const Shape totals = totalsShape(call);
    const Tensor powers =
        evaluate(call, Unary::Exp, combine(call, Subtract, x, extremesTo(call, x, totals).values));
    call.set(castTo(call, combine(call, Divide, powers, sumTo(call, powers, totals)), call.result.dtype));
}

Tensor gradient(Backward& back) {
    const Tensor weighted =
        sumTo(back, combine(back, Multiply, back.incoming, back.result()), totalsShape(back));
    return combine(back, Multiply, back.result(), combine(back, Subtract, back.incoming, weighted));
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "softmax",
        .title = "Softmax",
        .group = "Arithmetic",
        .summary = "exp(x) over its sum along an axis.",
        .details = "The largest value is subtracted first, so nothing overflows.",
        .ports = {{"x", "A float; bool and integers are taken as float32."}},
        .attributes = {integerAttribute("axis", "Axis", -1, {-maxRank, maxRank - 1},
                                        "The results sum to 1 along it.")},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .variesByDevice = true,
        .variesByFramework = true,
    });
}

} // namespace loupe::ops::softmax
