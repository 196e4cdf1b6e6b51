#include "engine/op_api/declare.h"

namespace loupe::ops::functions {
namespace {

using enum Binary;

Tensor gradient(Backward& back, Unary function) {
    const Tensor& incoming = back.incoming;
    const Tensor& y = back.result();
    switch (function) {
        case Unary::Log: return combine(back, Divide, incoming, back.input("x"));
        case Unary::Exp: return combine(back, Multiply, incoming, y);
        case Unary::Sigmoid:
            return combine(back, Multiply, combine(back, Multiply, incoming, y),
                           combine(back, Subtract, Tensor::scalar(y.dtype(), 1), y));
        case Unary::Tanh:
            return combine(
                back, Multiply, incoming,
                combine(back, Subtract, Tensor::scalar(y.dtype(), 1), combine(back, Multiply, y, y)));
        case Unary::Sin:
            return combine(back, Multiply, incoming, evaluate(back, Unary::Cos, back.input("x")));
        case Unary::Cos:
            return combine(back, Multiply, combine(back, Multiply, incoming, constant(-1)),
                           evaluate(back, Unary::Sin, back.input("x")));
        default: break;
    }
    const Tensor slope = combine(back, Divide, incoming, combine(back, Add, y, y));
    return back.attrs.flag("zero_gradient_stays_zero")
               ? masked(back, castTo(back, incoming, DType::Bool), slope)
               : slope;
}

Op functionOp(Unary function, const std::string& name, std::string title, std::string summary) {
    return {
        .name = name,
        .title = std::move(title),
        .group = "Arithmetic",
        .summary = std::move(summary),
        .ports = {{"x", "A float; bool and integers are taken as float32."}},
        .infer = [](const Attributes&, const InputSpecs& inputs) -> TensorSpec {
            const TensorSpec& x = realInput(inputs, "x");
            return {floatDTypeOf(x.dtype), x.shape};
        },
        .run = [function](Call& call) { call.set(evaluate(call, function, call.input("x"))); },
        .gradient = [function](Backward& back) { return gradient(back, function); },
        .elementwise = true,
        .variesByDevice = true,
        .variesByFramework = true,
        .script = {.counterpart = Counterpart{"math." + name, name, name}},
    };
}

Op roundingOp(Unary function, const std::string& name, std::string title, std::string summary) {
    Op op = functionOp(function, name, std::move(title), std::move(summary));
    op.gradient = nullptr;
    op.variesByDevice = op.variesByFramework = false;
    return op;
}

} // namespace

void declare(std::vector<Op>& ops) {
    Op& sqrt =
        ops.emplace_back(functionOp(Unary::Sqrt, "sqrt", "Square root", "The square root; NaN below zero."));
    sqrt.attributes = {rare(flagAttribute(
        "zero_gradient_stays_zero", "Zero gradient stays zero", false,
        "The gradient is 0 wherever the incoming one is, even where the slope is NaN or infinite."))};
    sqrt.diagnose.clauses = {
        {"zero_gradient_stays_zero=true", "keeps a zero gradient zero through a square root"}};
    sqrt.frameworks = {{"tensorflow", {{"zero_gradient_stays_zero", true}}}, {"torch"}};
    ops.push_back(functionOp(Unary::Log, "log", "Logarithm", "The natural logarithm."));
    ops.push_back(functionOp(Unary::Exp, "exp", "Exponential", "e to the power x."));
    ops.push_back(functionOp(Unary::Sigmoid, "sigmoid", "Sigmoid", "1 / (1 + exp(−x))."));
    ops.push_back(functionOp(Unary::Tanh, "tanh", "Hyperbolic tangent", "tanh(x), between −1 and 1."));
    ops.push_back(functionOp(Unary::Sin, "sin", "Sine", "The sine of x radians."));
    ops.push_back(functionOp(Unary::Cos, "cos", "Cosine", "The cosine of x radians."));
    ops.push_back(
        roundingOp(Unary::Floor, "floor", "Round down", "The largest whole number that is not above x."));
    ops.push_back(
        roundingOp(Unary::Ceil, "ceil", "Round up", "The smallest whole number that is not below x."));
    ops.push_back(
        roundingOp(Unary::Round, "round", "Round", "The nearest whole number, or the even one of two."));
}

} // namespace loupe::ops::functions
