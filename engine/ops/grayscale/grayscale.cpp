#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::grayscale {
namespace {

TensorSpec infer(const Attributes&, const InputSpecs& inputs) {
    TensorSpec x = realInput(inputs, "x");
    if (x.rank() < 3 || x.shape.back() < 1 || x.shape.back() > 4)
        fail("x must be HWC or NHWC with 1 to 4 channels, got {}", shapeText(x.shape));
    x.shape.back() = 1;
    return x;
}

/// Leaves alpha out by slicing, since a weight of 0 would still let its NaN in.
Tensor colourOf(Launcher& launcher, const Tensor& x) {
    return slicedAlong(launcher, x, x.rank() - 1, {0, x.shape().back() < 3 ? 1 : 3});
}

std::vector<double> lumaWeights(Index channels) {
    std::vector<double> weights = channels < 3 ? std::vector{1.0} : std::vector{0.299, 0.587, 0.114};
    weights.resize(channels);
    return weights;
}

Tensor weightsFor(DType dtype, Index channels) {
    return Tensor::ofNumbers(computeDTypeOf(floatDTypeOf(dtype)), {channels}, lumaWeights(channels));
}

void run(Call& call) {
    const Tensor colour = colourOf(call, call.input("x"));
    if (colour.shape().back() == 1) return call.set(colour);
    const Tensor weighted = combine(call, Binary::Multiply, colour, weightsFor(colour.dtype(), 3));
    call.set(
        castTo(call, sumTo(call, weighted, call.result.shape), colour.dtype(), {.nearestInteger = true}));
}

Tensor gradient(Backward& back) {
    return combine(back, Binary::Multiply, back.incoming,
                   weightsFor(back.incoming.dtype(), back.input("x").shape().back()));
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const scripts::Value x = dialect.cast(call.operand("x"), call.result.dtype);
    if (!isFloat(x.spec.dtype))
        fail("a script cannot repeat grayscale of {}; cast it to a float", nameOf(x.spec.dtype));
    const Index channels = x.spec.shape.back();
    const scripts::Value luma =
        dialect.load("luma", Tensor::ofNumbers(x.spec.dtype, {channels}, lumaWeights(channels)));
    return dialect.call(dialect.pick("reduce_sum", "sum", "sum"),
                        {dialect.call(dialect.pick("multiply", "multiply", "mul"), {x.text, luma.text}), "-1",
                         std::string(dialect.pick("True", "True", "true"))});
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "grayscale",
        .title = "Greyscale",
        .group = "Image",
        .summary = "0.299 R + 0.587 G + 0.114 B, as one channel of x's dtype.",
        .details = "Integers round to nearest even. Alpha is ignored, and a grey image passes through.",
        .ports = {{"x", "HWC or NHWC: grey or RGB, with or without alpha."}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .variesByFramework = true,
        .script = {.expression = expression},
    });
}

} // namespace loupe::ops::grayscale
