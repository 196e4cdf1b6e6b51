#include <cmath>

#include "engine/edit/starters.h"
#include "engine/graph/experiment.h"
#include "engine/op_api/declare.h"
#include "engine/ops/resampling/resample.h"

namespace loupe::ops::resampling {
namespace {

Resampling resamplingOf(const Attributes& attrs, const Shape& shape) {
    if (shape.size() < 2 || shape.size() > 4)
        fail("x must have rank 2, 3 or 4, got rank {} ({})", shape.size(), shapeText(shape));
    const std::size_t rowAxis = attrs.is("data_format", "NCHW") ? shape.size() - 2
                                : shape.size() == 4             ? 1
                                                                : 0;
    const auto axisOf = [&](std::size_t side) {
        ResizedAxis axis{shape[rowAxis + side], shape[rowAxis + side]};
        if (axis.input == 0) fail("x must have at least one row and one column, got {}", shapeText(shape));
        if (attrs.has("size")) {
            const Shape size = attrs.integers("size");
            axis.output =
                size[size.size() == shape.size() ? rowAxis + side : std::min(side, size.size() - 1)];
        } else if (attrs.has("factor")) {
            const std::vector<double> factors = attrs.numbers("factor");
            axis.factor = side == 0 ? factors.front() : factors.back();
            const double output =
                attrs.is("arithmetic", "opencv")
                    ? std::nearbyint(static_cast<double>(axis.input) * *axis.factor)
                    : std::floor(static_cast<float>(axis.input) * static_cast<float>(*axis.factor));
            axis.output = output >= 1 && output <= longestSide ? static_cast<Index>(output) : 0;
        }
        if (axis.output < 1 || static_cast<double>(axis.output) > longestSide)
            fail("each side of the result must be from 1 to {}", grouped(longestSide));
        return axis;
    };
    ResizedAxis rows = axisOf(0), columns = axisOf(1);
    const bool keepsBoth = rows.input == rows.output && columns.input == columns.output;
    for (ResizedAxis* axis : {&rows, &columns}) {
        const bool keepsIt = axis->input == axis->output && !attrs.is("method", "cubic");
        if (attrs.is("copies", "whole") ? keepsBoth : keepsIt) axis->factor.reset();
    }
    return {rowAxis, rows, columns};
}

TensorSpec inferResize(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = realInput(inputs, "x");
    const Resampling resampling = resamplingOf(attrs, result.shape);
    result.shape[resampling.rowAxis] = resampling.rows.output;
    result.shape[resampling.rowAxis + 1] = resampling.columns.output;
    return {resampledDType(attrs, result.dtype), result.shape};
}

Op resizeOp() {
    Op op{
        .name = "resize",
        .title = "Resize like a library",
        .group = "Image",
        .summary = "Resizes an image as OpenCV, Pillow, PyTorch, TensorFlow or ONNX Runtime does.",
        .details =
            "OpenCV's and Pillow's uint8 results are exact. Floats may differ from a framework's in their "
            "last bits.",
        .ports = {{"x", "HW, HWC or NHWC; or CHW or NCHW."}},
        .attributes =
            {wirable(integersAttribute("size", "Size", Unset{"by the factor"}, {1, maxElements}, {2, 3, 4},
                                       "[height, width], or a whole shape like x's.")),
             attributeOf(
                 AttributeType::Numbers, "factor", "Factor", Unset{"1"},
                 "One number, or [rows, columns]. The sides are rounded down, or by OpenCV to the nearest."),
             rare(choiceAttribute("copies", "Too small a factor copies", "whole",
                                  {{"whole", "x, if no side changes"}, {"side", "Each side, unless cubic"}},
                                  "What is left as it is when the factor does not change its length.")),
             rare(choiceAttribute("data_format", "Layout", "NHWC", {{"NHWC"}, {"NCHW"}},
                                  "Where the channels are."))},
        .frameworks = resamplingFrameworks(),
        .infer = inferResize,
        .run =
            [](Call& call) {
                call.set(resampled(call, call.input("x"), resamplingOf(call.attrs, call.input("x").shape())));
            },
        .gradient =
            [](Backward& back) {
                return resamplingGradient(back, back.incoming,
                                          resamplingOf(back.attrs, back.input("x").shape()));
            },
        .variesByFramework = true,
        .diagnose = resamplingClauses(),
        .starter = {.stepName = "resized",
                    .prepare =
                        [](Starter&, Step& step, const Reference&) {
                            step.attrs["size"] = std::vector<double>{64, 64};
                        }},
    };
    std::ranges::copy(resamplingRules("float32"), std::back_inserter(op.attributes));
    std::ranges::find(op.frameworks, "torch", &FrameworkRules::framework)->rules["copies"] = "side";
    return op;
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {resizeOp(), fitOp()});
}

} // namespace loupe::ops::resampling
