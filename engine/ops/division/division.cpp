#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::division {
namespace {

using enum Binary;

/// Returns where rounding down gives another quotient than rounding toward zero, which left `remainder`.
Tensor roundsFurther(Launcher& launcher, const Tensor& remainder, const Tensor& y) {
    const Tensor zero = Tensor::zeros(remainder.dtype(), {});
    const auto signsAre = [&](const Tensor& positive, const Tensor& negative) {
        return combine(launcher, Minimum, combine(launcher, Greater, positive, zero),
                       combine(launcher, Greater, zero, negative));
    };
    return combine(launcher, Maximum, signsAre(remainder, y), signsAre(y, remainder));
}

/// Works from the remainder as Python does, so that 1 // 0.1 is 9 although 1 / 0.1 rounds to 10.
Tensor floorQuotient(Launcher& launcher, const Tensor& x, const Tensor& y) {
    const Tensor remainder = combine(launcher, Remainder, x, y), zero = Tensor::zeros(remainder.dtype(), {});
    const Tensor whole = evaluate(launcher, Unary::Round,
                                  combine(launcher, Divide, combine(launcher, Subtract, x, remainder), y));
    const Tensor floored =
        choose(launcher, roundsFurther(launcher, remainder, y),
               combine(launcher, Subtract, whole, Tensor::scalar(whole.dtype(), 1)), whole);
    return choose(launcher, combine(launcher, Equal, castTo(launcher, y, zero.dtype()), zero),
                  combine(launcher, Divide, x, y), floored);
}

Tensor divided(const Invocation& call, Binary part) {
    const Tensor& x = call.input("x");
    const Tensor& y = call.input("y");
    const Tensor truncated = combine(call, part, x, y);
    if (call.attrs.is("rounding", "toward_zero")) return truncated;
    const DType dtype = truncated.dtype();
    if (part == Quotient && isFloat(dtype)) return floorQuotient(call, x, y);
    const Tensor moved = part == Quotient ? combine(call, Subtract, truncated, Tensor::scalar(dtype, 1))
                                          : combine(call, Add, truncated, castTo(call, y, dtype));
    return choose(call,
                  roundsFurther(call, part == Remainder ? truncated : combine(call, Remainder, x, y), y),
                  moved, truncated);
}

Op divisionOp(Binary part, std::string name, std::string title, std::string summary) {
    return {
        .name = std::move(name),
        .title = std::move(title),
        .group = "Arithmetic",
        .summary = std::move(summary),
        .details = "For integers, the result is 0 where y is.",
        .ports = {{"x", "Bool, an integer or a float."}, {"y", "The same; the two broadcast."}},
        .attributes = {choiceAttribute("rounding", "Quotient rounds", "down", {{"down"}, {"toward_zero"}},
                                       "down is Python's // and %, and toward_zero is C's / and %.")},
        .infer =
            [](const Attributes&, const InputSpecs& inputs) {
                return TensorSpec{commonDType(realInput(inputs, "x"), realInput(inputs, "y")),
                                  broadcastPorts(inputs, {"x", "y"})};
            },
        .run = [part](Call& call) { call.set(divided(call, part)); },
        .elementwise = true,
        .diagnose = {.clauses = {{"rounding=down", "rounds quotients down"},
                                 {"rounding=toward_zero", "rounds quotients toward zero"}}},
        .starter = {.literal = [](const std::optional<TensorSpec>& x) { return numberLike(x, 16); }},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back(
        divisionOp(Quotient, "quotient", "Whole quotient", "x / y as a whole number, in their own dtype."));
    ops.push_back(
        divisionOp(Remainder, "remainder", "Remainder", "What the whole quotient of x and y leaves."));
    ops.back().gradient = [](Backward& back) {
        if (back.port == "x") return back.incoming;
        return combine(back, Multiply, combine(back, Multiply, back.incoming, constant(-1)),
                       divided(back, Quotient));
    };
}

} // namespace loupe::ops::division
