#include <algorithm>
#include <numeric>

#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::shapes {
namespace {

constexpr auto group = "Shape and indexing";

void runReshape(Call& call) {
    call.set(call.input("x").reshaped(call.result.shape));
}

Tensor reshapeGradient(Backward& back) {
    return back.incoming.reshaped(back.input("x").shape());
}

std::string reshapeExpression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    return dialect.reshape(dialect.cast(call.operand("x"), call.result.dtype), call.result.shape).text;
}

Op shape() {
    return {
        .name = "shape",
        .title = "Shape",
        .group = group,
        .summary = "The extents of x, as int32 on the host.",
        .ports = {{"x", "Any tensor. Its values are not read."}},
        .infer =
            [](const Attributes&, const InputSpecs& inputs) {
                return TensorSpec{DType::Int32, {inputs.at("x").rank()}};
            },
        .run =
            [](Call& call) {
                const Shape& extents = call.input("x").shape();
                call.launcher.handOver("the host already knows the shape");
                call.set(
                    Tensor::ofNumbers(DType::Int32, call.result.shape, {extents.begin(), extents.end()}));
            },
        .role = OpRole::ReadsShape,
        // Its one axis counts the axes of x, and follows none of them.
        .shrink = {.linkAxes = [](AxisLinks&, const Step&) {}},
    };
}

TensorSpec inferReshape(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = inputs.at("x");
    Shape shape = attrs.integers("shape");
    for (std::size_t axis = 0; axis < std::min(shape.size(), x.shape.size()); ++axis) {
        if (shape[axis] == 0 && attrs.flag("zero_keeps_extent")) shape[axis] = x.shape[axis];
    }
    if (std::ranges::count(shape, -1) > 1)
        fail("shape may hold one -1, got {}", settingText(attrs.at("shape")));
    if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
        *free = 1;
        checkedBytes(DType::Bool, shape);
        *free = elementCount(x.shape) / std::max<Index>(1, elementCount(shape));
    }
    checkedBytes(x.dtype, shape);
    if (elementCount(shape) != elementCount(x.shape)) {
        fail("x has {} ({}), which do not make shape {}", counted(elementCount(x.shape), "element"),
             shapeText(x.shape), settingText(attrs.at("shape")));
    }
    return {x.dtype, shape};
}

Op reshape() {
    return {
        .name = "reshape",
        .title = "Reshape",
        .group = group,
        .summary = "The same elements in another shape, with no copy.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {wirable(integersAttribute("shape", "Shape", -1, {-1}, {},
                                                 "The new extents. One may be -1, for whatever is left.")),
                       rare(flagAttribute("zero_keeps_extent", "0 keeps the extent", false,
                                          "A 0 stands for the extent that x has on that axis, as in ONNX."))},
        .infer = inferReshape,
        .run = runReshape,
        .gradient = reshapeGradient,
        .role = OpRole::Reshapes,
        .script = {.expression = reshapeExpression},
    };
}

Shape withNewAxis(Shape shape, const Attributes& attrs, Index extent) {
    shape.insert(shape.begin() + checkedAxis(attrs.integer("axis"), std::ssize(shape) + 1), extent);
    return shape;
}

Attribute newAxisAttribute() {
    return integerAttribute("axis", "Axis", 0, {-maxRank, maxRank - 1},
                            "Where the new axis goes. Negative counts from the end.");
}

Op expandDims() {
    return {
        .name = "expand_dims",
        .title = "Add an axis",
        .group = group,
        .summary = "Inserts an axis of extent 1, with no copy.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {newAxisAttribute()},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                return TensorSpec{inputs.at("x").dtype, withNewAxis(inputs.at("x").shape, attrs, 1)};
            },
        .run = runReshape,
        .gradient = reshapeGradient,
        .role = OpRole::Reshapes,
        .script = {.expression = reshapeExpression},
    };
}

TensorSpec inferSqueeze(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = inputs.at("x");
    constexpr Index dropped = -2;
    if (!attrs.has("axis")) std::ranges::replace(result.shape, Index{1}, dropped);
    for (const Index axis : attrs.has("axis") ? attrs.integers("axis") : Shape{}) {
        Index& extent = result.shape[checkedAxis(axis, result.rank())];
        if (extent != 1)
            fail("axis must name axes of extent 1, each once, and x is {}", shapeText(inputs.at("x").shape));
        extent = dropped;
    }
    std::erase(result.shape, dropped);
    return result;
}

Op squeeze() {
    return {
        .name = "squeeze",
        .title = "Drop axes",
        .group = group,
        .summary = "Removes axes of extent 1, with no copy.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {integersAttribute("axis", "Axes", Unset{"all of extent 1"}, {-maxRank, maxRank - 1},
                                         {}, "The axes to remove. Negative counts from the end.")},
        .infer = inferSqueeze,
        .run = runReshape,
        .gradient = reshapeGradient,
        .role = OpRole::Reshapes,
        .script = {.expression = reshapeExpression},
    };
}

Op identity() {
    return {
        .name = "identity",
        .title = "Name",
        .group = group,
        .summary = "x as it is, under a name of its own.",
        .ports = {{"x", "Any tensor."}},
        .infer = [](const Attributes&, const InputSpecs& inputs) { return inputs.at("x"); },
        .run = runReshape,
        .gradient = reshapeGradient,
        .elementwise = true,
        .role = OpRole::Reshapes,
        .script = {.expression = reshapeExpression},
    };
}

std::vector<Index> permutationOf(const Attributes& attrs, int rank) {
    std::vector<Index> reversed(rank);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    if (!attrs.has("perm")) return reversed;
    std::vector<Index> order = attrs.integers("perm");
    for (Index& axis : order) axis += axis < 0 ? rank : 0;
    if (!std::ranges::is_permutation(order, reversed)) {
        fail("perm must list each of x's {} once, got {}", counted(rank, "axis", "axes"),
             settingText(attrs.at("perm")));
    }
    return order;
}

std::string transposeExpression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const Shape order = permutationOf(dialect.writer.rulesFor(call.step, {"perm"}), call.result.rank());
    return dialect.transpose(dialect.cast(call.operand("x"), call.result.dtype), order).text;
}

Op transpose() {
    return {
        .name = "transpose",
        .title = "Transpose",
        .group = group,
        .summary = "Reorders the axes.",
        .ports = {{"x", "Any tensor."}},
        .attributes = {integersAttribute(
            "perm", "Axes", Unset{"reversed"}, {-maxRank, maxRank - 1}, {},
            "The axis of x that each axis of the result is: [2, 0, 1] turns HWC into CHW.")},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                const TensorSpec& x = inputs.at("x");
                TensorSpec result{x.dtype};
                for (const Index axis : permutationOf(attrs, x.rank())) result.shape.push_back(x.shape[axis]);
                return result;
            },
        .run =
            [](Call& call) {
                call.set(transposed(call, call.input("x"), permutationOf(call.attrs, call.result.rank())));
            },
        .gradient =
            [](Backward& back) {
                const std::vector<Index> order = permutationOf(back.attrs, back.incoming.rank());
                std::vector<Index> inverse(order.size());
                for (Index axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
                return transposed(back, back.incoming, inverse);
            },
        .script = {.expression = transposeExpression},
    };
}

Op stack() {
    return {
        .name = "stack",
        .title = "Stack",
        .group = group,
        .summary = "Joins x and y along a new axis of extent 2.",
        .ports = {{"x", "Any tensor."}, {"y", "Of the same dtype; the two broadcast."}},
        .attributes = {newAxisAttribute()},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                const DType x = inputs.at("x").dtype;
                const DType y = inputs.at("y").dtype;
                if (x != y)
                    fail("x and y must have one dtype, got {} and {}; cast one of them", nameOf(x),
                         nameOf(y));
                return TensorSpec{x, withNewAxis(broadcastPorts(inputs, {"x", "y"}), attrs, 2)};
            },
        .run =
            [](Call& call) {
                const std::size_t rank = call.result.shape.size() - 1;
                const auto aligned = [&](const Tensor& part) {
                    Shape shape = part.shape();
                    shape.insert(shape.begin(), rank - shape.size(), 1);
                    return part.reshaped(withNewAxis(shape, call.attrs, 1));
                };
                const Tensor isFirst =
                    Tensor::ofNumbers(DType::Bool, withNewAxis(Shape(rank, 1), call.attrs, 2), {1, 0});
                call.set(choose(call, isFirst, aligned(call.input("x")), aligned(call.input("y"))));
            },
        .gradient =
            [](Backward& back) {
                const std::size_t axis = checkedAxis(back.attrs.integer("axis"), back.incoming.rank());
                const Tensor part = slicedAlong(back, back.incoming, axis, {back.port == "x" ? 0 : 1, 1});
                return part.reshaped(broadcastPorts(back.specs(), {"x", "y"}));
            },
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {shape(), reshape(), expandDims(), squeeze(), transpose(), stack(), identity()});
}

} // namespace loupe::ops::shapes
