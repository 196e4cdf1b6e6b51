#include "engine/ops/nms/rules.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/declare.h"

namespace loupe::ops::nms {
namespace {

// Each list is in the order of the kernel's enum.
const std::vector<Choice>& boxFormats() {
    static const std::vector<Choice> choices{{"xyxy", "x1 y1 x2 y2"},
                                             {"yxyx", "y1 x1 y2 x2"},
                                             {"xywh", "x y width height"},
                                             {"cxcywh", "centre, width height"}};
    return choices;
}
const std::vector<Choice>& precisions() {
    static const std::vector<Choice> choices{
        {"float16"}, {"float32"}, {"float64"}, {"float64_distance", "float64, as a distance"}};
    return choices;
}
const std::vector<Choice>& emptyRules() {
    static const std::vector<Choice> choices{
        {"no_overlap", "IoU 0"}, {"arithmetic", "Plain arithmetic"}, {"full_overlap", "IoU 1"}};
    return choices;
}

template <class Enum>
Enum placeIn(const std::vector<Choice>& choices, const std::string& word) {
    return static_cast<Enum>(std::ranges::find(choices, word, &Choice::word) - choices.begin());
}

} // namespace

std::vector<Attribute> attributes() {
    return {
        wirable(numberAttribute("iou_threshold", "IoU threshold", 0.5, {0, 1}, Range{0, 1},
                                "A box is dropped when it overlaps a kept one by more.")),
        wirable(numberAttribute("score_threshold", "Score threshold", Unset{"none"}, {}, Range{0, 1},
                                "Only boxes that score strictly above it compete.")),
        wirable(integerAttribute("max_output_size", "Most boxes", Unset{"all"}, {0},
                                 "Stops after keeping this many; for each class in the batched form.")),
        choiceAttribute("box_format", "NMS reads as", "xyxy", boxFormats(),
                        "What the four numbers of a box are taken to mean."),
        rare(flagAttribute(
            "pad_to_max_output_size", "Pad with zeros", false,
            "Pads the indices, .scores and .boxes to max_output_size. .count stays the number kept.")),
        rare(numberAttribute(
            "soft_nms_sigma", "Soft-NMS sigma", 0.0, {0}, Range{0, 1},
            "Above 0, overlapping boxes lose score instead of being dropped. Runs on the host.")),
        rare(choiceAttribute("suppress_when", "Suppress when IoU is", "above",
                             {{"above", "Above the threshold"}, {"at_or_above", "At or above it"}},
                             "Decides an IoU that equals the threshold.")),
        rare(choiceAttribute("iou_precision", "IoU computed in", "float32", precisions(),
                             "In float16, areas overflow from squares of 181 pixels. float64_distance ends "
                             "with 1f − float(1 − IoU).")),
        rare(choiceAttribute("threshold_precision", "Thresholds held in", "float32",
                             {{"float32"}, {"float64"}}, "0.3 as a float32 is a little more than 0.3.")),
        rare(flagAttribute("reorder_corners", "Reorder flipped corners", true,
                           "Otherwise a flipped box keeps its negative sizes.")),
        rare(choiceAttribute(
            "empty_boxes", "Empty boxes", "no_overlap", emptyRules(),
            "no_overlap: IoU 0 if either has no area. arithmetic: 0 / 0 is NaN, which never suppresses. "
            "full_overlap: IoU 1 if their areas sum to at most float64's epsilon.")),
        rare(choiceAttribute("nan_scores", "NaN scores", "drop",
                             {{"drop", "Are dropped"}, {"first", "Rank first"}},
                             "A score threshold drops them either way.")),
        rare(choiceAttribute(
            "equal_scores", "Equal scores", "lower_index_first",
            {{"lower_index_first", "Lower index first"}, {"higher_index_first", "Higher index first"}},
            "Which of two equal scores goes first.")),
        rare(flagAttribute("inclusive_sizes", "Sizes are +1", false, "A box from 0 to 9 is 10 wide.")),
        rare(numberAttribute(
            "class_offset", "Class offset", Unset{"none"}, {1, 1e30}, std::nullopt,
            "Classes are not compared; each box is moved by its class times this, which costs precision.")),
        rare(flagAttribute("removed_boxes_suppress", "Removed boxes suppress", false,
                           "A dropped box goes on dropping others, as in Fast NMS. Not for Soft-NMS.")),
        rare(integerAttribute("max_candidates", "Most candidates", Unset{"all"}, {0},
                              "Only this many of the best boxes compete.")),
        rare(flagAttribute("soft_nms_keeps_threshold", "Soft-NMS keeps threshold", false,
                           "Soft-NMS still drops a box that passes the IoU threshold.")),
        rare(choiceAttribute("score_passes_when", "A score passes when", "above",
                             {{"above", "Above the threshold"}, {"at_or_above", "At or above it"}},
                             "Decides a score that equals the score threshold.")),
        rare(flagAttribute("ignore_classes", "Ignore classes", false,
                           "Boxes of any class suppress each other. Not for the batched form.")),
        rare(numberAttribute("coordinate_scale", "Scale coordinates", 1.0, {-1e30, 1e30}, std::nullopt,
                             "Every coordinate is multiplied by this first, in .boxes too.")),
        rare(numberAttribute("coordinate_scale_y", "Scale y", Unset{"as x"}, {-1e30, 1e30}, std::nullopt,
                             "Another scale for y.")),
        rare(numberAttribute("coordinate_shift", "Shift coordinates", 0.0, {-1e30, 1e30}, std::nullopt,
                             "Then every box is moved by this, in .boxes too.")),
        rare(numberAttribute("coordinate_shift_y", "Shift y", Unset{"as x"}, {-1e30, 1e30}, std::nullopt,
                             "Another shift for y.")),
        rare(choiceAttribute("pass_boxes_as", "Boxes are passed as", Unset{"they are"}, boxFormats(),
                             "The boxes are rewritten in this format and still read as box_format, as when "
                             "COCO's boxes go unconverted to an NMS that takes corners.")),
        rare(choiceAttribute("kept_box_format", "Kept boxes are written as", Unset{"given"}, boxFormats(),
                             "The format of .boxes.")),
    };
}

std::vector<FrameworkRules> frameworks() {
    using enum DType;
    const Settings torch{{"threshold_precision", "float64"},
                         {"reorder_corners", false},
                         {"empty_boxes", "arithmetic"},
                         {"nan_scores", "first"}};
    Settings ultralytics{{"class_offset", 7680.0}, {"max_candidates", 30000}, {"max_output_size", 300}};
    ultralytics.insert(torch.begin(), torch.end());
    return {
        {"tensorflow", {}, {BFloat16, Float64}},
        {"onnxruntime", {}, {Float16, BFloat16, Float64}},
        {"tfjs",
         {{"suppress_when", "at_or_above"},
          {"iou_precision", "float64"},
          {"threshold_precision", "float64"},
          {"soft_nms_keeps_threshold", true}},
         {Float16, BFloat16, Float64}},
        {"torch", torch},
        {"opencv",
         {{"iou_precision", "float64_distance"}, {"reorder_corners", false}, {"empty_boxes", "full_overlap"}},
         {Float16, BFloat16}},
        {"ultralytics", ultralytics, {}, "From its source, not recorded."},
    };
}

NmsParams paramsFrom(const Attributes& attrs) {
    const auto threshold = [&](std::string_view name) -> double {
        return attrs.is("threshold_precision", "float32") ? static_cast<float>(attrs.number(name))
                                                          : attrs.number(name);
    };
    const auto limit = [&](std::string_view name) {
        return attrs.has(name) ? std::min(attrs.integer(name), maxElements) : maxElements;
    };
    std::optional<double> scoreThreshold;
    if (attrs.has("score_threshold")) scoreThreshold = threshold("score_threshold");
    // The float32 just under the threshold lets an equal score pass, in any precision.
    if (scoreThreshold && attrs.is("score_passes_when", "at_or_above") &&
        static_cast<float>(*scoreThreshold) == *scoreThreshold)
        scoreThreshold = std::nextafter(static_cast<float>(*scoreThreshold), -INFINITY);
    return {
        .format = placeIn<BoxFormat>(boxFormats(), attrs.word("box_format")),
        .iouThreshold = threshold("iou_threshold"),
        .suppressAtThreshold = attrs.is("suppress_when", "at_or_above"),
        .scoreThreshold = scoreThreshold,
        .maxOutputs = limit("max_output_size"),
        .maxCandidates = limit("max_candidates"),
        .precision = placeIn<IouPrecision>(precisions(), attrs.word("iou_precision")),
        .emptyBoxes = placeIn<EmptyBoxes>(emptyRules(), attrs.word("empty_boxes")),
        .reorderCorners = attrs.flag("reorder_corners"),
        .inclusiveSizes = attrs.flag("inclusive_sizes"),
        .nanScoresFirst = attrs.is("nan_scores", "first"),
        .higherIndexFirst = attrs.is("equal_scores", "higher_index_first"),
        .removedBoxesSuppress = attrs.flag("removed_boxes_suppress"),
        .classOffset = attrs.has("class_offset") ? static_cast<float>(attrs.number("class_offset")) : 0,
        .sigma = attrs.number("soft_nms_sigma"),
        .softKeepsThreshold = attrs.flag("soft_nms_keeps_threshold"),
    };
}

BoxTransform transformFrom(const Attributes& attrs) {
    const auto perAxis = [&](const std::string& name) {
        return std::array{attrs.number(name), attrs.number(attrs.has(name + "_y") ? name + "_y" : name)};
    };
    return {
        .format = attrs.word("box_format"),
        .passedAs = attrs.has("pass_boxes_as") ? std::optional(attrs.word("pass_boxes_as")) : std::nullopt,
        .keptFormat = attrs.word(attrs.has("kept_box_format") ? "kept_box_format" : "box_format"),
        .scale = perAxis("coordinate_scale"),
        .shift = perAxis("coordinate_shift")};
}

bool isSoft(const Step& step) {
    const auto sigma = step.attrs.find("soft_nms_sigma");
    return sigma != step.attrs.end() && numberIn(sigma->second).value_or(0) > 0;
}

} // namespace loupe::ops::nms
