#include <algorithm>

#include "engine/model/graph/node_translation.h"
#include "engine/op_api/declare.h"

namespace loupe {
namespace shape_rows {
namespace {

using Node = NodeTranslation;
using Name = const std::string&;
using List = std::vector<double>;

/// A slice that ends here runs to the end of any axis.
constexpr double beyond = 0x1p40;

TracedList identity(Node& node, Name) {
    TracedList same;
    for (std::size_t i = 0; i < node.size(); ++i) same.push_back(node[i]);
    return same;
}

Traced part(Node& node, const Traced& list, double begin, double end, double step = 1) {
    return node.add("slice", {{"x", list}}, {{"begin", begin}, {"end", end}, {"step", step}});
}

TracedList shape(Node& node, Name) {
    const Traced extents = node.shapeOf(node[0]);
    if (!node.node.attrs.contains("start") && !node.node.attrs.contains("end")) return {extents};
    return {part(node, extents, node.number("start", 0), node.number("end", beyond))};
}

TracedList size(Node& node, Name op) {
    return {node.asIndices(node.add(op, {{"x", node.shapeOf(node[0])}}))};
}

TracedList reshape(Node& node, Name op) {
    const bool mayHaveZero = !node[1].isConstant() || std::ranges::count(constantNumbers(node[1]), 0) > 0;
    const bool copies = node.isOnnx() && node.integer("allowzero", 0) == 0 && mayHaveZero;
    return node.addWired(op, {{"x", node[0]}}, {{"shape", node[1]}},
                         copies ? Settings{{"zero_keeps_extent", true}} : Settings{});
}

TracedList flatten(Node& node, Name op) {
    const Traced extents = node.shapeOf(node[0]);
    const double axis = node.number("axis", 1);
    const auto productOf = [&](double begin, double end) {
        return node.add("product", {{"x", part(node, extents, begin, end)}}, {{"keep_dims", true}});
    };
    return node.addWired(op, {{"x", node[0]}},
                         {{"shape", node.concat({productOf(0, axis), productOf(axis, beyond)}, 0)}});
}

TracedList squeeze(Node& node, Name op) {
    const std::optional<Traced> axes = node.parameter(node.isOnnx() ? "axes" : "squeeze_dims", 1);
    return {
        node.add(op, {{"x", node[0]}},
                 axes && axes->tensor.size() > 0 ? Settings{{"axis", constantNumbers(*axes)}} : Settings{})};
}

TracedList expandDims(Node& node, Name op) {
    List axes = node.has(1) ? constantNumbers(node[1]) : node.list("axes");
    for (double& axis : axes) axis += axis < 0 ? static_cast<double>(node[0].rank() + std::ssize(axes)) : 0;
    std::ranges::sort(axes);
    Traced x = node[0];
    for (const double axis : axes) x = node.add(op, {{"x", x}}, {{"axis", axis}});
    return {x};
}

TracedList transpose(Node& node, Name op) {
    const std::optional<Traced> order = node.parameter("perm", 1);
    return {node.add(op, {{"x", node[0]}}, order ? Settings{{"perm", constantNumbers(*order)}} : Settings{})};
}

TracedList concat(Node& node, Name) {
    TracedList parts = identity(node, {});
    if (node.isOnnx()) return {node.concat(parts, node.integer("axis", 0))};
    const Index axis = constantInteger(node[node.size() - 1]);
    parts.pop_back();
    return {node.concat(parts, axis)};
}

TracedList pack(Node& node, Name op) {
    TracedList parts = identity(node, {});
    for (Traced& each : parts) each = node.add(op, {{"x", each}}, {{"axis", node.integer("axis", 0)}});
    return {node.concat(parts, node.integer("axis", 0))};
}

TracedList unpack(Node& node, Name op) {
    TracedList parts;
    while (parts.size() < node.node.outputs.size()) {
        const Traced index = tracedConstant(Tensor::scalar(DType::Int32, static_cast<double>(parts.size())));
        parts.push_back(node.add(op, {{"x", node[0]}, {"y", index}}, {{"axis", node.integer("axis", 0)}}));
    }
    return parts;
}

TracedList split(Node& node, Name op) {
    const bool axisComesFirst = !node.isOnnx() && node.size() == 2;
    const Traced& x = node[axisComesFirst ? 1 : 0];
    const Index axis =
        node.isOnnx() ? node.integer("axis", 0) : constantInteger(node[axisComesFirst ? 0 : 2]);
    List sizes;
    if (const std::optional<Traced> given = axisComesFirst ? std::nullopt : node.parameter("split", 1)) {
        sizes = constantNumbers(*given);
    } else {
        const Index count =
            std::clamp<Index>(node.integer("num_split", std::ssize(node.node.outputs)), 1, 1024);
        sizes.assign(count,
                     static_cast<double>(divideUp(x.shape()[checkedAxis(axis, x.tensor.rank())], count)));
        sizes.back() = -1;
    }
    Words outputs;
    while (outputs.size() < sizes.size()) outputs.push_back(fmt::format("part{}", outputs.size() + 1));
    return node.add(op, {{"x", x}}, {{"axis", axis}, {"sizes", sizes}}, outputs);
}

TracedList onnxSlice(Node& node, Name op) {
    Settings attrs;
    if (const std::optional<Traced> axes = node.parameter("axes", 3)) attrs["axes"] = constantNumbers(*axes);
    if (node.has(4) && constantNumbers(node[4]) != List(node[4].tensor.size(), 1))
        attrs["step"] = constantNumbers(node[4]);
    const auto bound = [&](std::string_view name, std::size_t input) {
        return node.parameter(name, input).value_or(integerList({}));
    };
    return node.addWired(op, {{"x", node[0]}}, {{"begin", bound("starts", 1)}, {"end", bound("ends", 2)}},
                         attrs);
}

Traced where(Node& node, const Traced& condition, const Traced& x, const Traced& y) {
    return node.add(
        "select",
        {{"condition", condition}, {"x", node.cast(x, DType::Int64)}, {"y", node.cast(y, DType::Int64)}});
}

/// Returns begin + length, or a place past the end where `marker` is −1.
Traced endOf(Node& node, const Traced& begin, const Traced& length, const Traced& marker) {
    return where(node, node.combine("equal", marker, integerList({-1})), integerList({beyond}),
                 node.combine("add", begin, length));
}

TracedList sliceBySize(Node& node, Name op) {
    return node.addWired(op, {{"x", node[0]}},
                         {{"begin", node[1]}, {"end", endOf(node, node[1], node[2], node[2])}});
}

TracedList stridedSlice(Node& node, Name op) {
    List steps = constantNumbers(node[3]);
    const Index count = std::min<Index>(std::ssize(steps), 2 * maxRank);
    const auto flagsOf = [&](std::string_view mask) {
        List flags;
        for (Index i = 0; i < count; ++i)
            flags.push_back(static_cast<double>((node.integer(mask, 0) >> i) & 1));
        return flags;
    };
    const List ellipsis = flagsOf("ellipsis_mask"), added = flagsOf("new_axis_mask"),
               shrunk = flagsOf("shrink_axis_mask");
    List fromStart = flagsOf("begin_mask"), toEnd = flagsOf("end_mask"), axes, squeezed, starts, ends;

    // New axes go in first, so that each entry has an axis. An ellipsis takes the first of those it skips,
    // whole.
    Traced x = node[0];
    const Index skipped = x.rank() + std::ranges::count(added, 1) - (count - 1);
    List used;
    for (Index i = 0, axis = 0; i < count; axis += ellipsis[i++] != 0 ? skipped : 1) {
        if (added[i] != 0) x = node.add("expand_dims", {{"x", x}}, {{"axis", axis}});
        if (ellipsis[i] == 0 && added[i] == 0) {
            used.push_back(static_cast<double>(i));
            axes.push_back(static_cast<double>(axis));
        }
        if (shrunk[i] != 0 && added[i] == 0) {
            squeezed.push_back(static_cast<double>(axis));
            fromStart[i] = 0;
            steps[i] = 1;
        }
        starts.push_back(steps[i] > 0 ? 0 : beyond);
        ends.push_back(steps[i] > 0 ? beyond : -beyond);
    }
    const auto usedOf = [&](const Traced& list) {
        return std::ssize(used) == count ? list : node.combine("gather", list, integerList(used));
    };
    const Traced begin = where(node, integerList(fromStart), integerList(starts), node[1]);
    Traced end = where(node, integerList(toEnd), integerList(ends), node[2]);
    if (!squeezed.empty())
        end = where(node, integerList(shrunk), endOf(node, begin, integerList({1}), begin), end);
    x = node.addWired(op, {{"x", x}}, {{"begin", usedOf(begin)}, {"end", usedOf(end)}},
                      {{"axes", axes}, {"step", constantNumbers(usedOf(integerList(steps)))}})
            .front();
    return {squeezed.empty() ? x : node.add("squeeze", {{"x", x}}, {{"axis", squeezed}})};
}

TracedList reverse(Node& node, Name op) {
    const List axes = constantNumbers(node[1]);
    return {node.add(op, {{"x", node[0]}}, {{"axes", axes}, {"step", List(axes.size(), -1)}})};
}

TracedList gather(Node& node, Name op) {
    const Index axis = node.has(2) ? constantInteger(node[2]) : node.integer("axis", 0),
                shared = node.integer("batch_dims", 0);
    if (shared == 0) return {node.add(op, {{"x", node[0]}, {"y", node[1]}}, {{"axis", axis}})};
    if (shared != axis) fail("it has batch_dims before another axis");
    return {node.add("gather_nd",
                     {{"x", node[0]}, {"y", node.add("expand_dims", {{"x", node[1]}}, {{"axis", -1}})}},
                     {{"batch_dims", shared}})};
}

TracedList gatherNd(Node& node, Name op) {
    return {node.add(op, {{"x", node[0]}, {"y", node[1]}}, {{"batch_dims", node.integer("batch_dims", 0)}})};
}

TracedList broadcast(Node& node, Name op) {
    return node.addWired(op, {{"x", node[0]}}, {{"shape", node[1]}});
}

TracedList fill(Node& node, Name op) {
    const auto stored = node.node.tensors.find("value");
    const Tensor value =
        stored == node.node.tensors.end() ? Tensor::zeros(DType::Float32, {}) : stored->second();
    if (value.size() != 1) fail("its value is not one number");
    return node.addWired(op, {{"x", node.has(1) ? node[1] : tracedConstant(value.reshaped({}))}},
                         {{"shape", node[0]}});
}

TracedList fillLike(Node& node, Name op) {
    const Traced value =
        tracedConstant(Tensor::scalar(node[0].dtype(), node.node.op.starts_with("Ones") ? 1 : 0));
    return node.addWired(op, {{"x", value}}, {{"shape", node.shapeOf(node[0])}});
}

TracedList tile(Node& node, Name op) {
    return node.addWired(op, {{"x", node[0]}}, {{"repeats", node[1]}});
}

TracedList range(Node& node, Name op) {
    return {node.add(op, {{"start", node[0]}, {"limit", node[1]}, {"step", node[2]}})};
}

TracedList pad(Node& node, Name op) {
    const std::optional<Traced> given = node.parameter("pads", 1), value = node.parameter("value", 2);
    if (!given || node.has(3)) fail("it names the axes that it pads");
    const Traced widths = node.add("reshape", {{"x", *given}}, {{"shape", -1}});
    const auto rank = static_cast<double>(node[0].rank());
    const Traced before = node.isOnnx() ? part(node, widths, 0, rank) : part(node, widths, 0, beyond, 2);
    const Traced after = node.isOnnx() ? part(node, widths, rank, beyond) : part(node, widths, 1, beyond, 2);
    const std::string mode = node.word("mode", "constant");
    const List filling = value ? constantNumbers(*value) : List{};
    return node.addWired(
        op, {{"x", node[0]}}, {{"before", before}, {"after", after}},
        {{"mode", mode == "REFLECT" ? "reflect" : mode}, {"value", filling.empty() ? 0 : filling.front()}});
}

std::vector<OpRow> rows() {
    return {
        {{"Identity"}, {"Identity", "IdentityN", "StopGradient", "Snapshot", "EnsureShape"}, "", identity},
        {{"Shape"}, {"Shape"}, "shape", shape},
        {{"Size"}, {"Size"}, "product", size},
        {{"Reshape"}, {"Reshape"}, "reshape", reshape},
        {{"Flatten"}, {}, "reshape", flatten},
        {{"Squeeze"}, {"Squeeze"}, "squeeze", squeeze},
        {{"Unsqueeze"}, {"ExpandDims"}, "expand_dims", expandDims},
        {{"Transpose"}, {"Transpose"}, "transpose", transpose},
        {{"Concat"}, {"ConcatV2"}, "concat", concat},
        {{}, {"Pack"}, "expand_dims", pack},
        {{}, {"Unpack"}, "gather", unpack},
        {{"Split"}, {"Split", "SplitV"}, "split", split},
        {{"Slice"}, {}, "slice", onnxSlice},
        {{}, {"Slice"}, "slice", sliceBySize},
        {{}, {"StridedSlice"}, "slice", stridedSlice},
        {{}, {"ReverseV2"}, "slice", reverse},
        {{"Gather"}, {"Gather", "GatherV2"}, "gather", gather},
        {{"GatherElements"}, {}, "gather_elements", gather},
        {{"GatherND"}, {"GatherNd"}, "gather_nd", gatherNd},
        {{"Expand"}, {"BroadcastTo"}, "broadcast", broadcast},
        {{"ConstantOfShape"}, {"Fill"}, "broadcast", fill},
        {{}, {"ZerosLike", "OnesLike"}, "broadcast", fillLike},
        {{"Tile"}, {"Tile"}, "tile", tile},
        {{"Range"}, {"Range"}, "range", range},
        {{"Pad"}, {"Pad", "PadV2", "MirrorPad"}, "pad", pad},
    };
}

} // namespace
} // namespace shape_rows

std::vector<OpRow> shapeRows() {
    return shape_rows::rows();
}

} // namespace loupe
