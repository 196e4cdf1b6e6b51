#include <algorithm>

#include "engine/graph/experiment.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::indexing {
namespace {

constexpr auto group = "Shape and indexing";

/// Slices as Python does: negative bounds count from the end, and any bound is clamped.
std::vector<Slice> slicesOf(const Attributes& attrs, const Shape& shape) {
    std::vector<Index> axes = attrs.has("axes") ? attrs.integers("axes") : std::vector<Index>{};
    for (Index& axis : axes) axis = static_cast<Index>(checkedAxis(axis, static_cast<int>(shape.size())));
    const auto entry = [&](std::string_view name, std::size_t axis) -> std::optional<Index> {
        const std::vector<Index> values = attrs.has(name) ? attrs.integers(name) : std::vector<Index>{};
        if (values.size() > shape.size())
            fail("{} must have at most one entry for each of x's {}, got {}", name,
                 counted(std::ssize(shape), "axis", "axes"), values.size());
        const std::size_t place =
            attrs.has("axes") ? std::ranges::find(axes, Index(axis)) - axes.begin() : axis;
        if (attrs.has("axes") && place == axes.size()) return std::nullopt;
        return place < values.size() ? std::optional(values[place]) : std::nullopt;
    };
    std::vector<Slice> slices;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index extent = shape[axis];
        const Index step = entry("step", axis).value_or(1);
        if (step == 0) fail("step must not be 0, got {}", settingText(attrs.at("step")));
        const Index lowest = step > 0 ? 0 : -1;
        const Index highest = extent + lowest;
        const auto bound = [&](std::string_view name, Index whenUnset) {
            const std::optional<Index> given = entry(name, axis);
            return given ? std::clamp(*given < 0 ? *given + extent : *given, lowest, highest) : whenUnset;
        };
        const Index begin = bound("begin", step > 0 ? lowest : highest);
        const Index end = bound("end", step > 0 ? highest : lowest);
        slices.push_back({begin,
                          divideUp(std::max<Index>(0, step > 0 ? end - begin : begin - end), std::abs(step)),
                          step});
    }
    return slices;
}

Tensor sliceGradient(Backward& back) {
    const Shape& full = back.input("x").shape();
    const std::vector<Slice> slices = slicesOf(back.attrs, full);
    Tensor gradient = back.incoming;
    for (std::size_t axis = 0; axis < full.size(); ++axis) {
        const Slice& slice = slices[axis];
        if (slice.count == full[axis] && slice.step == 1) continue;
        std::vector<Index> picked;
        // An empty tensor may have an axis of any length.
        checkedBytes(DType::Int64, {slice.count});
        for (Index i = 0; i < slice.count; ++i) picked.push_back(slice.first + i * slice.step);
        Shape shape = gradient.shape();
        shape[axis] = full[axis];
        gradient = scattered(back, gradient, shape, axis, indexTensor(picked));
    }
    return gradient;
}

Op slice() {
    return {
        .name = "slice",
        .title = "Slice",
        .group = group,
        .summary = "A part of x, as Python's x[begin:end:step] on each axis.",
        .details = "Each list runs from the first axis; axes past its end are taken whole.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {wirable(integersAttribute("begin", "Begin", Unset{"the start"}, {}, {},
                                                 "The first index taken. Negative counts from the end.")),
                       wirable(integersAttribute("end", "End", Unset{"the end"}, {}, {},
                                                 "The first index left out.")),
                       integersAttribute("step", "Step", Unset{"1"}, {}, {},
                                         "Negative runs backwards: [1, 1, -1] turns RGB into BGR."),
                       integersAttribute("axes", "Axes", Unset{"from the first"}, {-maxRank, maxRank - 1}, {},
                                         "The axes that the lists are about.")},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                TensorSpec result{inputs.at("x").dtype};
                for (const Slice& part : slicesOf(attrs, inputs.at("x").shape))
                    result.shape.push_back(part.count);
                return result;
            },
        .run =
            [](Call& call) {
                call.set(sliced(call, call.input("x"), slicesOf(call.attrs, call.input("x").shape())));
            },
        .gradient = sliceGradient,
    };
}

std::size_t axisOf(const Invocation& call) {
    return checkedAxis(call.attrs.integer("axis"), call.input("x").rank());
}

/// They are read on the host, because a kernel must never be given an index out of range.
Tensor checkedIndices(const Invocation& call) {
    const Index extent = call.input("x").shape()[axisOf(call)];
    return indexTensor(indicesWithin(call, call.input("y"), [&](Index) { return extent; }))
        .reshaped(call.input("y").shape());
}

Op gather() {
    return {
        .name = "gather",
        .title = "Gather",
        .group = group,
        .summary = "Picks entries of x along an axis.",
        .details =
            "The shape of y replaces that axis. An index out of range is an error, so y is read on the host.",
        .ports = {{"x", "Any tensor."}, {"y", "Integer indices. Negative counts from the end."}},
        .attributes = {integerAttribute("axis", "Axis", 0, {-maxRank, maxRank - 1},
                                        "The axis to pick along.")},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                TensorSpec result = inputs.at("x");
                const TensorSpec& y = inputs.at("y");
                if (!isInteger(y.dtype)) fail("y must hold integer indices, got {}", nameOf(y.dtype));
                const auto axis = result.shape.begin() + checkedAxis(attrs.integer("axis"), result.rank());
                result.shape.insert(result.shape.erase(axis), y.shape.begin(), y.shape.end());
                return result;
            },
        .run =
            [](Call& call) { call.set(gathered(call, call.input("x"), axisOf(call), checkedIndices(call))); },
        .gradient = [](Backward& back) -> std::optional<Tensor> {
            if (back.port == "y") return std::nullopt;
            return scattered(back, back.incoming, back.input("x").shape(), axisOf(back),
                             checkedIndices(back));
        },
        .starter = {.literal =
                        [](const std::optional<TensorSpec>&) { return Source{.literal = indexTensor({0})}; }},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {slice(), gather()});
}

} // namespace loupe::ops::indexing
