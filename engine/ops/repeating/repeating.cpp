#include <cmath>

#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::repeating {
namespace {

constexpr auto group = "Shape and indexing";

Op broadcast() {
    return {
        .name = "broadcast",
        .title = "Broadcast",
        .group = group,
        .summary = "Repeats x along its axes of extent 1, to fill a shape.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {wirable(integersAttribute("shape", "Shape", 1, {0, maxElements}, {},
                                                 "The result has the shape that this and x broadcast to."))},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                const TensorSpec& x = inputs.at("x");
                const std::optional<Shape> shape = broadcastShape({x.shape, attrs.integers("shape")});
                if (!shape)
                    fail("x is {}, which does not broadcast to {}", shapeText(x.shape),
                         settingText(attrs.at("shape")));
                return TensorSpec{x.dtype, *shape};
            },
        .run = [](Call& call) { call.set(broadcastTo(call, call.input("x"), call.result.shape)); },
        .gradient = [](Backward& back) { return back.incoming; },
        .elementwise = true,
    };
}

/// A single count serves every axis.
Shape repeatsOf(const Attributes& attrs, const Shape& shape) {
    const Shape repeats = attrs.integers("repeats");
    if (repeats.size() == 1) return Shape(shape.size(), repeats[0]);
    if (repeats.size() != shape.size())
        fail("repeats must have one entry for each of x's {}, got {}",
             counted(std::ssize(shape), "axis", "axes"), repeats.size());
    return repeats;
}

TensorSpec inferTile(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = inputs.at("x");
    const Shape repeats = repeatsOf(attrs, result.shape);
    for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
        checkedBytes(DType::Bool, {result.shape[axis], repeats[axis]});
        result.shape[axis] *= repeats[axis];
    }
    return result;
}

void runTile(Call& call) {
    Tensor tiled = call.input("x");
    Shape shape = tiled.shape();
    if (elementCount(call.result.shape) == 0)
        return call.set(Tensor::zeros(tiled.dtype(), call.result.shape));
    const Shape repeats = repeatsOf(call.attrs, shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index outer = elementCount(shape, 0, axis), inner = elementCount(shape, axis);
        tiled = broadcastTo(call, tiled.reshaped({outer, 1, inner}), {outer, repeats[axis], inner});
        shape[axis] *= repeats[axis];
    }
    call.set(tiled.reshaped(shape));
}

Tensor tileGradient(Backward& back) {
    const Shape& original = back.input("x").shape();
    Tensor sums = back.incoming;
    Shape shape = sums.shape();
    if (sums.size() == 0) return Tensor::zeros(sums.dtype(), original);
    const Shape repeats = repeatsOf(back.attrs, original);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = original[axis];
        const Index outer = elementCount(shape, 0, axis), inner = elementCount(shape, axis);
        sums = sumTo(back, sums.reshaped({outer, repeats[axis], inner}), {outer, 1, inner});
    }
    return sums.reshaped(original);
}

Op tile() {
    return {
        .name = "tile",
        .title = "Tile",
        .group = group,
        .summary = "Repeats the whole of x along each axis.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {wirable(integersAttribute("repeats", "Repeats", 1, {0, maxElements}, {},
                                                 "How often: one number for every axis, or one for each."))},
        .infer = inferTile,
        .run = runTile,
        .gradient = tileGradient,
    };
}

void runRange(Call& call) {
    call.launcher.handOver("a range is counted on the host");
    const auto numberAt = [&](const std::string& port, double otherwise) {
        return call.has(port) ? call.launcher.onHost(call.input(port)).number(0) : otherwise;
    };
    const double start = numberAt("start", 0), limit = numberAt("limit", 0), step = numberAt("step", 1);
    if (!isFloat(call.result.dtype) && std::max(std::abs(start), std::abs(limit)) >= 0x1p53)
        fail("a range of integers must lie within ±2^53");
    const double count = std::ceil((limit - start) / step);
    if (step == 0 || !(count <= maxElements))
        fail("a range from {} to {} in steps of {} has no end within the limits", start, limit, step);
    const Shape shape{static_cast<Index>(std::max(count, 0.0))};
    checkedBytes(DType::Float64, shape);
    std::vector<double> numbers(shape[0]);
    for (Index i = 0; i < shape[0]; ++i) numbers[i] = start + static_cast<double>(i) * step;
    call.set(Tensor::ofNumbers(call.result.dtype, shape, numbers));
}

Op range() {
    return {
        .name = "range",
        .title = "Range",
        .group = group,
        .summary = "The numbers from start up to limit, which is left out, in the dtype of limit.",
        .ports = {{"limit", "One number."},
                  {.name = "start", .help = "One number, or else 0.", .optional = true},
                  {.name = "step", .help = "One number, or else 1.", .optional = true}},
        .infer =
            [](const Attributes&, const InputSpecs& inputs) {
                for (const auto& [port, spec] : inputs) {
                    if (elementCount(realInput(inputs, port).shape) != 1)
                        fail("{} must be one number, got {}", port, shapeText(spec.shape));
                }
                return TensorSpec{inputs.at("limit").dtype, {unknownExtent}};
            },
        .run = runRange,
        .starter = {.prepare =
                        [](Starter& starter, Step& step, const Reference&) {
                            step.inputs["limit"] = {addInput(starter.experiment, "limit",
                                                             {.literal = Tensor::scalar(DType::Int32, 10)})};
                        }},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {broadcast(), tile(), range()});
}

} // namespace loupe::ops::repeating
