#include <algorithm>

#include "engine/io/json.h"
#include "engine/io/literal.h"
#include "engine/model/graph/node_translation.h"

// These are the ops that choose among boxes, elements and pixels.
namespace loupe {
namespace selection_rows {
namespace {

using Node = NodeTranslation;
using Name = const std::string&;
using List = std::vector<double>;

TracedList select(Node& node, Name op) {
    const bool picksRows = node.node.op.ends_with("Select") && node[0].rank() == 1 && node[1].rank() > 1;
    return {node.add(op, {{"condition", node[0]}, {"x", node[1]}, {"y", node[2]}},
                     picksRows ? Settings{{"broadcast", "rows"}} : Settings{})};
}

TracedList nonZero(Node& node, Name op) {
    const Traced found = node.asIndices(node.add(op, {{"condition", node[0]}}));
    return {node.isOnnx() ? node.add("transpose", {{"x", found}}) : found};
}

TracedList compress(Node& node, Name op) {
    const Traced found = node.add("reshape", {{"x", node.add(op, {{"condition", node[1]}})}});
    const Traced x = node.node.attrs.contains("axis") ? node[0] : node.add("reshape", {{"x", node[0]}});
    return {node.add("gather", {{"x", x}, {"y", found}}, {{"axis", node.integer("axis", 0)}})};
}

TracedList topK(Node& node, Name op) {
    Settings attrs{{"axis", node.integer("axis", -1)}};
    if (node.integer("largest", 1) == 0) attrs["largest"] = false;
    const TracedList best =
        node.addWired(op, {{"x", node[0]}}, {{"k", node.parameter("k", 1).value_or(integerList({1}))}}, attrs,
                      {"", "indices"});
    return {best[0], node.asIndices(best[1])};
}

/// ONNX Runtime compares in float32, so 0.45 may be written as it was typed.
Traced asTyped(const Node& node, const Traced& threshold) {
    if (!node.isOnnx() || !threshold.isConstant() || threshold.tensor.size() != 1) return threshold;
    const std::optional<double> typed = numberIn(parseSetting(elementText(threshold.tensor, 0)));
    return typed ? tracedConstant(Tensor::scalar(DType::Float64, *typed)) : threshold;
}

TracedList suppress(Node& node, Name op) {
    Settings attrs;
    if (!node.isOnnx()) attrs["box_format"] = "yxyx";
    if (node.integer("center_point_box", 0) != 0) attrs["box_format"] = "cxcywh";
    if (node.integer("pad_to_max_output_size", 0) != 0) attrs["pad_to_max_output_size"] = true;
    if (node.has(5)) attrs["soft_nms_sigma"] = constantNumbers(node[5]).at(0);
    TracedPorts limits{{"max_output_size", node.has(2) ? node[2] : integerList({0})},
                       {"iou_threshold", node.has(3) ? asTyped(node, node[3]) : integerList({0})}};
    if (node.has(2) && node[2].isConstant() && constantInteger(node[2]) >= maxElements)
        limits.erase("max_output_size");
    if (node.has(4) && !(node[4].isConstant() && constantNumbers(node[4]) == List{-INFINITY}))
        limits["score_threshold"] = asTyped(node, node[4]);
    const TracedList kept = node.addWired(op, {{"boxes", node[0]}, {"scores", node[1]}}, limits, attrs,
                                          {"", "scores", "count", "iou_threshold", "score_threshold"});

    // A threshold that the model takes as an input now lives in this step, and its other readers follow it
    // there.
    for (const std::size_t input : {3, 4}) {
        if (node.has(input) && !node[input].standsFor.empty() && node[input].rank() == 0)
            node.substitutes[node[input].standsFor] = kept[input];
    }
    if (node.has(5)) return {node.asIndices(kept[0]), kept[1], node.asIndices(kept[2])};
    return {node.asIndices(kept[0]), node.asIndices(kept[2])};
}

/// Returns the entries for rows and columns, of a list that may have one for every axis.
List spatial(const Node& node, std::string_view attribute) {
    const List all = node.list(attribute);
    if (all.empty()) return {1, 1};
    if (all.size() != (node.isOnnx() ? 2 : 4)) fail("its windows are not two-dimensional");
    return node.isOnnx() ? all : List{all[1], all[2]};
}

Settings windowsOf(const Node& node, std::string_view spacing) {
    if (node.word("data_format", "NHWC") != "NHWC") fail("its channels come first");
    const std::string padding = node.word(node.isOnnx() ? "auto_pad" : "padding", "");
    Settings attrs{{"strides", spatial(node, "strides")}, {"dilations", spatial(node, spacing)}};
    const List pads = node.list("pads");
    if (padding == "SAME" || padding == "SAME_UPPER") {
        attrs["padding"] = "same";
    } else if (padding == "SAME_LOWER" || padding == "EXPLICIT") {
        fail("its padding is {}", padding);
    } else {
        attrs["padding"] =
            pads.size() == 4 ? Setting(List{pads[0], pads[2], pads[1], pads[3]}) : Setting("valid");
    }
    return attrs;
}

TracedList dilate(Node& node, Name op) {
    return {node.add(op, {{"x", node[0]}, {"filter", node[1]}},
                     windowsOf(node, node.node.attrs.contains("rates") ? "rates" : "dilations"))};
}

/// Max pooling is dilation by a mask with every tap set.
TracedList maxPool(Node& node, Name op) {
    const List size = spatial(node, node.isOnnx() ? "kernel_shape" : "ksize");
    if (node.integer("ceil_mode", 0) != 0 && spatial(node, "strides") != List{1, 1})
        fail("it rounds its size up");
    if (size[0] < 1 || size[1] < 1 || size[0] * size[1] > 512) fail("its window has too many taps");
    Settings attrs = windowsOf(node, "dilations");
    if (node.isOnnx()) attrs["data_format"] = "NCHW";
    const Shape taps(size.begin(), size.end());
    return {node.add(
        op,
        {{"x", node[0]},
         {"filter", tracedConstant(Tensor::ofNumbers(DType::Bool, taps, List(elementCount(taps), 1)))}},
        attrs)};
}

TracedList resizeBilinear(Node& node, Name op) {
    return {node.add(op, {{"x", node[0]}, {"size", node[1]}},
                     {{"align_corners", node.integer("align_corners", 0) != 0},
                      {"half_pixel_centers", node.integer("half_pixel_centers", 0) != 0}})};
}

TracedList resizeNearest(Node& node, Name op) {
    Settings attrs{{"method", "nearest"},
                   {"nearest_rule", node.integer("half_pixel_centers", 0) != 0 ? "centre" : "corner"}};
    if (node.integer("align_corners", 0) != 0)
        attrs = {{"method", "nearest"}, {"nearest_rule", "half_up"}, {"coordinates", "align_corners"}};
    return node.addWired(op, {{"x", node[0]}}, {{"size", node[1]}}, attrs);
}

TracedList resize(Node& node, Name op) {
    const std::map<std::string, std::string> roundings{{"round_prefer_floor", "half_down"},
                                                       {"round_prefer_ceil", "half_up"},
                                                       {"floor", "down"},
                                                       {"ceil", "up"}};
    const bool isOld = node.model.opset < 11;
    const std::string rounding = node.word("nearest_mode", isOld ? "floor" : "round_prefer_floor");
    Settings attrs{
        {"method", node.word("mode", "nearest")},
        {"coordinates", node.word("coordinate_transformation_mode", isOld ? "asymmetric" : "half_pixel")},
        {"nearest_rule", roundings.contains(rounding) ? roundings.at(rounding) : rounding},
        {"cubic_a", node.number("cubic_coeff_a", -0.75)},
        {"edges", node.integer("exclude_outside", 0) != 0 ? "skip" : "repeat"}};
    const bool hasSizes = node.has(3) && node[3].tensor.size() > 0;
    const std::optional<Traced> target = hasSizes ? node[3] : node.parameter("scales", isOld ? 1 : 2);
    if (!target || target->tensor.size() != 4 || node[0].rank() != 4 || node.integer("antialias", 0) != 0 ||
        node.word("keep_aspect_ratio_policy", "stretch") != "stretch")
        fail("it is not a plain resize of an image");
    const auto stays = [&](Index axis) {
        return target->tensor.number(axis) == (hasSizes ? static_cast<double>(node[0].shape()[axis]) : 1);
    };
    if (!stays(0) || !(stays(1) || stays(3))) fail("it resizes more than rows and columns");
    if (!isFloat(node[0].dtype()) && attrs["method"] != Setting("nearest")) fail("it interpolates integers");
    attrs["data_format"] = stays(1) ? "NCHW" : "NHWC";
    if (!hasSizes) {
        const List factors = constantNumbers(*target);
        attrs["factor"] = stays(1) ? List{factors[2], factors[3]} : List{factors[1], factors[2]};
    }
    return {node.cast(
        node.addWired(op, {{"x", node[0]}}, hasSizes ? TracedPorts{{"size", *target}} : TracedPorts{}, attrs)
            .front(),
        node[0].dtype())};
}

std::vector<OpRow> rows() {
    return {
        {{"Where"}, {"Select", "SelectV2"}, "select", select},
        {{"NonZero"}, {"Where"}, "where", nonZero},
        {{"Compress"}, {}, "where", compress},
        {{"TopK"}, {"TopKV2"}, "top_k", topK},
        {{"NonMaxSuppression"},
         {"NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4", "NonMaxSuppressionV5"},
         "nms",
         suppress},
        {{}, {"Dilation2D"}, "dilation2d", dilate},
        {{"MaxPool"}, {"MaxPool"}, "dilation2d", maxPool},
        {{}, {"ResizeBilinear"}, "resize_bilinear", resizeBilinear},
        {{}, {"ResizeNearestNeighbor"}, "resize", resizeNearest},
        {{"Resize", "Upsample"}, {}, "resize", resize},
    };
}

} // namespace
} // namespace selection_rows

std::vector<OpRow> selectionRows() {
    return selection_rows::rows();
}

} // namespace loupe
