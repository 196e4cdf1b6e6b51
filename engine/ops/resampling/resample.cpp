#include "engine/ops/resampling/resample.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/declare.h"
#include "kernels/resample.h"

namespace loupe::ops::resampling {
namespace {

Tensor weightedAlong(Launcher& launcher, const Tensor& x, std::size_t axis, const Taps& taps) {
    Shape shape = x.shape();
    ResampleParams params{x.dtype(), elementCount(shape, 0, axis), shape[axis], std::ssize(taps),
                          elementCount(shape, axis + 1)};
    for (const std::vector<Tap>& own : taps) params.taps = std::max(params.taps, std::ssize(own));
    shape[axis] = params.output;
    checkedBytes(x.dtype(), shape);

    const Shape table{params.output, params.taps};
    const bool fixedPoint = x.dtype() == DType::UInt8;
    std::vector<double> sources(elementCount(table), -1), weights(sources.size());
    for (Index output = 0; output < params.output; ++output) {
        Index at = output * params.taps;
        for (const Tap& tap : taps[output]) {
            sources[at] = static_cast<double>(tap.source);
            weights[at++] =
                fixedPoint ? std::round(std::ldexp(tap.weight, ResampleParams::fractionBits)) : tap.weight;
        }
    }
    return {x.dtype(), shape,
            launcher.launch(resampleKernel, params, x, Tensor::ofNumbers(DType::Int32, table, sources),
                            Tensor::ofNumbers(fixedPoint ? DType::Int32 : DType::Float32, table, weights))};
}

Tensor resampledAlong(const Invocation& call, const Tensor& x, std::size_t axis, const ResizedAxis& resized) {
    if (resized.input == resized.output && resized.factor.value_or(1) == 1) return x;
    if (call.attrs.is("method", "nearest"))
        return gathered(call, x, axis, indexTensor(nearestSources(call.attrs, resized)));
    return weightedAlong(call, x, axis, tapsOf(call.attrs, resized));
}

Settings rulesOf(const Settings& own) {
    Settings rules = own;
    rules.emplace("arithmetic", "float32");
    return rules;
}

} // namespace

std::vector<Attribute> resamplingRules(const std::string& arithmetic) {
    return {
        choiceAttribute("method", "Method", "linear", {{"nearest"}, {"linear"}, {"cubic"}, {"area"}},
                        "How a pixel is made from those around it."),
        rare(choiceAttribute("arithmetic", "Computed in", arithmetic,
                             {{"float32"}, {"fixed22", "22-bit fixed point"}, {"opencv", "OpenCV itself"}},
                             "float32 gives float32. fixed22 rounds uint8 after each axis, columns first. "
                             "opencv calls cv::resize, which has rules of its own and ignores those below.")),
        rare(flagAttribute("antialias", "Antialias", false,
                           "When shrinking, the filter widens to take in every pixel.")),
        rare(choiceAttribute("coordinates", "Pixels line up", "half_pixel",
                             {{"half_pixel", "By their centres"},
                              {"asymmetric", "By their top left"},
                              {"align_corners", "At the corner pixels"},
                              {"pytorch_half_pixel", "By centres, but for one"}},
                             "Where an output lies among the inputs, by ONNX's names.")),
        rare(choiceAttribute("nearest_rule", "Nearest takes", "corner",
                             {{"corner", "What is under its corner"},
                              {"centre", "What is under its centre"},
                              {"half_down"},
                              {"half_up"},
                              {"down"},
                              {"up"}},
                             "corner is floor(i × step), and centre floor((i + 0.5) × step). The others "
                             "round the position that coordinates gives.")),
        rare(numberAttribute("cubic_a", "Cubic sharpness", Unset{"as in PyTorch"}, {-1, 0}, std::nullopt,
                             "The a of Keys' cubic filter. PyTorch's is −0.75, or −0.5 with antialias.")),
        rare(integerAttribute("cubic_steps", "Cubic positions", Unset{"exact"}, {1, 1 << 20},
                              "A cubic filter's position is rounded to this many steps a pixel.")),
        rare(choiceAttribute(
            "edges", "Past the edge", "repeat",
            {{"repeat", "Repeat the edge"}, {"skip", "Skip the tap"}, {"skip_if_antialiased"}},
            "When a tap is skipped, the others' weights grow to sum to 1.")),
        rare(choiceAttribute("area_edges", "Area counts a cut pixel", "partly", {{"partly"}, {"whole"}},
                             "Whether a pixel on the edge of an area counts by its share.")),
    };
}

std::vector<FrameworkRules> resamplingFrameworks() {
    return {
        {"opencv", {{"arithmetic", "opencv"}}},
        {"pillow",
         {{"arithmetic", "fixed22"},
          {"antialias", true},
          {"nearest_rule", "centre"},
          {"cubic_a", -0.5},
          {"edges", "skip"}},
         {},
         "Pillow has no area method."},
        {"torch", rulesOf({{"edges", "skip_if_antialiased"}, {"area_edges", "whole"}})},
        {"tensorflow",
         rulesOf({{"nearest_rule", "centre"}, {"cubic_a", -0.5}, {"cubic_steps", 1024}, {"edges", "skip"}}),
         {},
         "It is tf.image.resize."},
        {"onnxruntime", rulesOf({{"nearest_rule", "half_down"}, {"cubic_a", -0.75}})},
    };
}

DiagnoseHooks resamplingClauses() {
    return {.notRules = {"data_format"},
            .clauses = {{"method", "resizes by the {} method"},
                        {"antialias=true", "smooths as it shrinks"},
                        {"antialias=false", "does not smooth as it shrinks"},
                        {"coordinates", "lines pixels up as {} does"}}};
}

DType resampledDType(const Attributes& attrs, DType dtype) {
    using enum DType;
    if (attrs.is("arithmetic", "opencv") && dtype != UInt8 && dtype != UInt16 && dtype != Int16 &&
        dtype != Float32 && dtype != Float64)
        fail("OpenCV does not resize {}; cast x, or set arithmetic to float32", nameOf(dtype));
    const bool keeps = attrs.is("method", "nearest") || attrs.is("arithmetic", "opencv") ||
                       (attrs.is("arithmetic", "fixed22") && dtype == UInt8);
    return keeps ? dtype : Float32;
}

Tensor resampled(const Invocation& call, const Tensor& x, const Resampling& resampling) {
    if (call.attrs.is("arithmetic", "opencv")) return resizedByOpenCv(call, x, resampling);
    const Tensor pixels = castTo(call, x, resampledDType(call.attrs, x.dtype()));
    return resampledAlong(call, resampledAlong(call, pixels, resampling.rowAxis + 1, resampling.columns),
                          resampling.rowAxis, resampling.rows);
}

Tensor resamplingGradient(const Invocation& call, const Tensor& incoming, const Resampling& resampling) {
    Tensor sums = castTo(call, incoming, DType::Float32);
    for (const std::size_t axis : {resampling.rowAxis, resampling.rowAxis + 1}) {
        const ResizedAxis& resized = axis == resampling.rowAxis ? resampling.rows : resampling.columns;
        Taps taps;
        if (call.attrs.is("method", "nearest")) {
            for (const Index source : nearestSources(call.attrs, resized)) taps.push_back({{source, 1}});
        } else {
            taps = tapsOf(call.attrs, resized);
        }
        sums = weightedAlong(call, sums, axis, reversedTaps(taps, resized.input));
    }
    return sums;
}

} // namespace loupe::ops::resampling
