#include <cmath>

#include "engine/edit/starters.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::arithmetic {
namespace {

using enum Binary;

Tensor negated(Backward& back, const Tensor& x) {
    return combine(back, Multiply, x, constant(-1));
}

/// Returns an input in the dtype that the gradient flows in.
Tensor operand(Backward& back, const std::string& port) {
    return castTo(back, back.input(port), back.incoming.dtype());
}

Tensor gradient(Backward& back, Binary function) {
    const Tensor& incoming = back.incoming;
    const bool forX = back.port == "x";
    switch (function) {
        case Add: return incoming;
        case Subtract: return forX ? incoming : negated(back, incoming);
        case Multiply: return combine(back, Multiply, incoming, operand(back, forX ? "y" : "x"));
        case Divide: {
            const Tensor y = operand(back, "y");
            if (forX) return combine(back, Divide, incoming, y);
            return combine(back, Multiply, negated(back, incoming), combine(back, Divide, back.result(), y));
        }
        case Power: {
            const Tensor x = operand(back, "x"), y = operand(back, "y");
            const Tensor slope =
                forX ? combine(back, Multiply, y,
                               combine(back, Power, x, combine(back, Subtract, y, constant(1))))
                     : combine(back, Multiply, back.result(), evaluate(back, Unary::Log, x));
            // Where the power is flat, these formulas give 0 times infinity.
            const Tensor isFlat = forX ? combine(back, Equal, y, constant(0))
                                       : combine(back, Minimum, combine(back, Equal, x, constant(0)),
                                                 combine(back, GreaterEqual, y, constant(0)));
            return combine(back, Multiply, incoming,
                           choose(back, isFlat, Tensor::zeros(slope.dtype(), {}), slope));
        }
        default: break;
    }
    const Tensor& x = back.input("x");
    const Tensor& y = back.input("y");
    const Tensor xWins =
        function == Maximum ? combine(back, GreaterEqual, x, y) : combine(back, GreaterEqual, y, x);
    const Tensor zero = Tensor::zeros(incoming.dtype(), {});
    return choose(back, xWins, forX ? incoming : zero, forX ? zero : incoming);
}

Source two(const std::optional<TensorSpec>& x) {
    return numberLike(x, 2);
}

Op binaryOp(Binary function, const std::string& name, std::string inTfjs, std::string title,
            std::string summary) {
    return {
        .name = name,
        .title = std::move(title),
        .group = "Arithmetic",
        .summary = std::move(summary),
        .ports = {{"x", "Bool, an integer or a float."}, {"y", "The same; the two broadcast."}},
        .infer = [function](const Attributes&, const InputSpecs& inputs) -> TensorSpec {
            const DType dtype = commonDType(realInput(inputs, "x"), realInput(inputs, "y"));
            return {function == Divide || function == Power ? floatDTypeOf(dtype) : dtype,
                    broadcastPorts(inputs, {"x", "y"})};
        },
        .run =
            [function](Call& call) { call.set(combine(call, function, call.input("x"), call.input("y"))); },
        .gradient = [function](Backward& back) { return gradient(back, function); },
        .elementwise = true,
        .variesByDevice = function == Divide,
        .script = {.counterpart = Counterpart{name, name, std::move(inTfjs)}},
        .starter = {.literal =
                        function == Multiply || function == Divide || function == Power ? two : nullptr},
    };
}

Tensor boundOf(const Invocation& call, std::string_view name) {
    return castTo(call, Tensor::scalar(DType::Float64, call.attrs.number(name)), call.input("x").dtype());
}

std::string clipExpression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const Attributes attrs = dialect.writer.rulesFor(call.step, {"min", "max"});
    const auto bound = [&](std::string_view name, double otherwise) {
        return scripts::numberText(dialect.writer.language(),
                                   attrs.has(name) ? attrs.number(name) : otherwise);
    };
    const DType dtype = call.result.dtype;
    const scripts::Value x =
        dialect.cast(dialect.cast(call.operand("x"), dtype), isFloat(dtype) ? dtype : DType::Float64);
    const std::string text = dialect.call(dialect.pick("clip_by_value", "clamp", "clipByValue"),
                                          {x.text, bound("min", -INFINITY), bound("max", INFINITY)});
    return dialect.cast({text, x.spec}, dtype).text;
}

Op clip() {
    return {
        .name = "clip",
        .title = "Clip",
        .group = "Arithmetic",
        .summary = "Limits each value to a range.",
        .details =
            "The bounds are cast to x's dtype. NaN stays NaN. The gradient passes where x was left as it is.",
        .ports = {{"x", "Bool, an integer or a float."}},
        .attributes = {numberAttribute("min", "Lowest", Unset{"none"}, {}, std::nullopt,
                                       "Smaller values become this."),
                       numberAttribute("max", "Highest", Unset{"none"}, {}, std::nullopt,
                                       "Larger values become this.")},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                if (attrs.has("min") && attrs.has("max") && attrs.number("min") > attrs.number("max")) {
                    fail("min must not be above max, got {} and {}", attrs.number("min"),
                         attrs.number("max"));
                }
                return realInput(inputs, "x");
            },
        .run =
            [](Call& call) {
                Tensor y = call.input("x");
                if (call.attrs.has("min")) y = combine(call, Maximum, y, boundOf(call, "min"));
                if (call.attrs.has("max")) y = combine(call, Minimum, y, boundOf(call, "max"));
                call.set(y);
            },
        .gradient =
            [](Backward& back) {
                return masked(back, combine(back, Equal, back.input("x"), back.result()), back.incoming);
            },
        .elementwise = true,
        .script = {.expression = clipExpression},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back(binaryOp(Add, "add", "add", "Add", "x + y. Integers wrap."));
    ops.push_back(binaryOp(Subtract, "subtract", "sub", "Subtract", "x − y. Integers wrap."));
    ops.push_back(binaryOp(Multiply, "multiply", "mul", "Multiply", "x × y. Integers wrap."));
    ops.push_back(binaryOp(Divide, "divide", "div", "Divide", "x / y. Integers divide as float32."));
    Op& power = ops.emplace_back(
        binaryOp(Power, "pow", "pow", "Power", "x to the power y. Integers are taken as float32."));
    power.variesByDevice = power.variesByFramework = true;
    ops.push_back(binaryOp(Minimum, "minimum", "minimum", "Minimum",
                           "The smaller of x and y, or NaN if either is. At a tie, x gets the gradient."));
    ops.push_back(binaryOp(Maximum, "maximum", "maximum", "Maximum",
                           "The larger of x and y, or NaN if either is. At a tie, x gets the gradient."));
    ops.push_back(clip());
}

} // namespace loupe::ops::arithmetic
