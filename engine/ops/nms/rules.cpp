#include "engine/ops/nms/rules.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/declare.h"
#include "kernels/scalar.h"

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
std::vector<Choice> withTurned(std::vector<Choice> formats) {
    formats.push_back({"cxcywha", "turned, with angle"});
    return formats;
}
const std::vector<Choice>& measures() {
    static const std::vector<Choice> choices{{"iou", "IoU"},
                                             {"over_smaller", "Over the smaller box"},
                                             {"diou", "DIoU"},
                                             {"probabilistic_iou", "Probabilistic IoU"}};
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

std::string methodIn(const Settings& own) {
    return own.contains("method") ? settingText(own.at("method")) : "greedy";
}

bool setsTurned(const Settings& own) {
    return own.contains("box_format") && own.at("box_format") == Setting("cxcywha");
}

bool setsSoft(const Settings& own) {
    return methodIn(own) == "soft_linear" ||
           (own.contains("soft_nms_sigma") && numberIn(own.at("soft_nms_sigma")).value_or(0) > 0);
}

Settings merged(Settings changes, const Settings& base) {
    changes.insert(base.begin(), base.end());
    return changes;
}

} // namespace

std::vector<Attribute> attributes() {
    std::vector<Attribute> all{
        wirable(numberAttribute("iou_threshold", "IoU threshold", 0.5, {0, 1}, Range{0, 1},
                                "A box is dropped when it overlaps a kept one by more.")),
        wirable(numberAttribute("score_threshold", "Score threshold", Unset{"none"}, {}, Range{0, 1},
                                "Only boxes that score strictly above it compete.")),
        wirable(integerAttribute("max_output_size", "Most boxes", Unset{"all"}, {0},
                                 "Stops after keeping this many; for each class in the batched form.")),
        choiceAttribute("box_format", "NMS reads as", "xyxy", withTurned(boxFormats()),
                        "What the numbers of a box are taken to mean."),
        rare(choiceAttribute("method", "Method", "greedy",
                             {{"greedy", "Greedy"},
                              {"fast", "Fast NMS"},
                              {"soft_linear", "Soft-NMS, linear"},
                              {"matrix", "Matrix NMS"},
                              {"matrix_linear", "Matrix NMS, linear"},
                              {"merge", "Merge-NMS"},
                              {"fusion", "Weighted box fusion"}},
                             "What becomes of boxes that overlap. All but greedy and fast run on the host.")),
        rare(choiceAttribute("overlap_measure", "Overlap is", "iou", measures(),
                             "What iou_threshold is compared with.")),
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
                             "Boxes that stay float64 raise float32 to that. In float16, areas overflow from "
                             "squares of 181 pixels. float64_distance ends "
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
        rare(numberAttribute("diou_power", "DIoU power", 1.0, {0.01, 100}, std::nullopt,
                             "The distance term is raised to this. Darknet's is 0.6.")),
        rare(numberAttribute("matrix_sigma", "Matrix NMS sigma", 2.0, {0}, Range{0, 10},
                             "For the method matrix. More lowers scores further.")),
        rare(numberAttribute("final_score_threshold", "Final score threshold", Unset{"the score threshold"},
                             {}, Range{0, 1}, "Matrix NMS keeps a box whose lowered score is above it.")),
        rare(choiceAttribute("soft_nms_divisor", "Soft-NMS divides by", "two_sigma",
                             {{"two_sigma", "2σ"}, {"sigma", "σ"}}, "The decay is exp(−IoU² / this).")),
        rare(choiceAttribute("classes_apart_by", "Classes are kept apart by", "label",
                             {{"label", "Their labels"},
                              {"offset", "An offset"},
                              {"offset_if_few", "An offset, up to 1,000 boxes"}},
                             "Without a class_offset. The offset is 1 more than the largest coordinate, so "
                             "boxes with negative ones can meet across classes. offset looks at every box "
                             "and at 0, and offset_if_few at the candidates.")),
        rare(choiceAttribute(
            "float64_inputs", "float64 inputs", "kept",
            {{"kept", "Stay float64"}, {"boxes_kept", "Only boxes stay"}, {"rounded", "Become float32"}},
            "A method that changes scores always has them in float32.")),
        rare(flagAttribute("score_threshold_in_dtype", "Score threshold in the scores' dtype", false,
                           "It is rounded to that float first, as in `scores > 0.3`.")),
        rare(numberAttribute("union_epsilon", "Added to the union", 0.0, {0, 1}, std::nullopt,
                             "It keeps 0 / 0 away, and lowers the IoU of tiny boxes.")),
        rare(flagAttribute(
            "flip_by_first_box", "The first box flips all", false,
            "If box 0 competes and has its corners the wrong way round, every box's are swapped.")),
        rare(flagAttribute("needs_positive_coordinate", "A box needs a positive coordinate", false,
                           "One with none is left out of the result, as if it were padding.")),
        rare(flagAttribute("inside_is_whole", "A box inside another has IoU 1", false,
                           "For turned boxes, as in OpenCV.")),
    };
    std::ranges::move(angleAttributes(), std::back_inserter(all));
    return all;
}

std::vector<FrameworkRules> frameworks() {
    using enum DType;
    const Settings::value_type rounded{"float64_inputs", "rounded"},
        atOrAbove{"suppress_when", "at_or_above"}, unordered{"reorder_corners", false},
        radians{"angle_unit", "radians"};
    const Settings torch{{"threshold_precision", "float64"},
                         {"score_threshold_in_dtype", true},
                         unordered,
                         {"empty_boxes", "arithmetic"},
                         {"nan_scores", "first"}};
    const Settings ultralytics =
        merged({{"class_offset", 7680.0}, {"max_candidates", 30000}, {"max_output_size", 300}}, torch);
    const Settings openCvTurned{{"score_threshold", 0.0}, unordered, rounded, {"inside_is_whole", true}};
    const Settings openCv{{"score_threshold", 0.0},
                          unordered,
                          {"iou_precision", "float64_distance"},
                          {"empty_boxes", "full_overlap"},
                          {"float64_inputs", "boxes_kept"},
                          {"classes_apart_by", "offset"}};
    const Settings openCvSoft = merged(
        {{"soft_nms_divisor", "sigma"}, {"score_passes_when", "at_or_above"}, {"classes_apart_by", "label"}},
        openCv);
    return {
        {"tensorflow",
         {rounded},
         {BFloat16, Float64},
         "With padding it is the op NonMaxSuppressionV5, as in a saved graph."},
        {"tensorflow_padded",
         {rounded,
          atOrAbove,
          unordered,
          {"empty_boxes", "arithmetic"},
          {"union_epsilon", 1e-8},
          {"flip_by_first_box", true},
          {"needs_positive_coordinate", true}},
         {},
         "It is `tf.image.non_max_suppression_padded`, for an IoU threshold above 0."},
        {"onnxruntime",
         {rounded},
         {Float16, BFloat16, Float64},
         {},
         {},
         {{"cxcywh",
           [](const Settings& own) {
               return own.contains("box_format") && own.at("box_format") == Setting("cxcywh");
           },
           {rounded, unordered}}}},
        {"tfjs",
         {rounded,
          atOrAbove,
          {"iou_precision", "float64"},
          {"threshold_precision", "float64"},
          {"soft_nms_keeps_threshold", true}},
         {Float16, BFloat16, Float64}},
        {"torch", merged({{"classes_apart_by", "offset_if_few"}}, torch)},
        {"opencv",
         openCv,
         {Float16, BFloat16},
         {},
         {},
         {{"turned boxes", setsTurned, openCvTurned}, {"Soft-NMS", setsSoft, openCvSoft}}},
        {"ultralytics",
         ultralytics,
         {},
         "From its source, not recorded.",
         {},
         {{"turned boxes", setsTurned,
           merged({{"overlap_measure", "probabilistic_iou"},
                   {"method", "fast"},
                   {"threshold_precision", "float32"},
                   atOrAbove,
                   radians},
                  ultralytics)}}},
        {"mmcv",
         {unordered, rounded, {"empty_boxes", "arithmetic"}},
         {},
         "These are the rules of its CPU kernels.",
         {},
         {{"turned boxes", setsTurned, {unordered, atOrAbove, radians}}}},
    };
}

std::optional<double> scoreBound(const Attributes& attrs, std::string_view name, DType scores) {
    if (!attrs.has(name)) return std::nullopt;
    const bool isWide = scores == DType::Float64;
    double threshold = attrs.number(name);
    if (attrs.flag("score_threshold_in_dtype")) {
        threshold = static_cast<double>(roundToFloat(isFloat(scores) ? scores : DType::Float32, threshold));
    } else if (attrs.is("threshold_precision", "float32") && !isWide) {
        threshold = static_cast<float>(threshold);
    }
    // The number just under the threshold lets an equal score pass.
    if (!attrs.is("score_passes_when", "at_or_above")) return threshold;
    if (isWide) return std::nextafter(threshold, -HUGE_VAL);
    return static_cast<float>(threshold) == threshold
               ? std::nextafter(static_cast<float>(threshold), -INFINITY)
               : threshold;
}

NmsParams paramsFrom(const Attributes& attrs, DType boxes) {
    const auto limit = [&](std::string_view name) {
        return attrs.has(name) ? std::min(attrs.integer(name), maxElements) : maxElements;
    };
    const std::string& method = attrs.word("method");
    const bool isWide = boxes == DType::Float64 && !attrs.is("float64_inputs", "rounded");
    const bool isRaised = isWide && attrs.is("iou_precision", "float32");
    NmsParams params{
        .format = placeIn<BoxFormat>(withTurned(boxFormats()), attrs.word("box_format")),
        .iouThreshold = attrs.is("threshold_precision", "float32") && !isRaised
                            ? static_cast<float>(attrs.number("iou_threshold"))
                            : attrs.number("iou_threshold"),
        .suppressAtThreshold = attrs.is("suppress_when", "at_or_above"),
        .maxOutputs = limit("max_output_size"),
        .maxCandidates = limit("max_candidates"),
        .precision = isRaised ? IouPrecision::Float64
                              : placeIn<IouPrecision>(precisions(), attrs.word("iou_precision")),
        .emptyBoxes = placeIn<EmptyBoxes>(emptyRules(), attrs.word("empty_boxes")),
        .reorderCorners = attrs.flag("reorder_corners"),
        .inclusiveSizes = attrs.flag("inclusive_sizes"),
        .nanScoresFirst = attrs.is("nan_scores", "first"),
        .higherIndexFirst = attrs.is("equal_scores", "higher_index_first"),
        .removedBoxesSuppress = attrs.flag("removed_boxes_suppress") || method == "fast",
        .measure = placeIn<OverlapMeasure>(measures(), attrs.word("overlap_measure")),
        .distancePower = attrs.number("diou_power"),
        .unionEpsilon = attrs.number("union_epsilon"),
        .quarterTurn = quarterTurnOf(attrs),
        .insideIsWhole = attrs.flag("inside_is_whole"),
        .sigma = attrs.number(method == "matrix" ? "matrix_sigma" : "soft_nms_sigma"),
        .softKeepsThreshold = attrs.flag("soft_nms_keeps_threshold") && method != "soft_linear",
        .decay = method.ends_with("linear")              ? Decay::Linear
                 : attrs.is("soft_nms_divisor", "sigma") ? Decay::GaussianWholeSigma
                                                         : Decay::Gaussian,
    };
    if (attrs.has("class_offset")) params.classOffset = static_cast<float>(attrs.number("class_offset"));
    if (!params.isPlain() && params.precision == IouPrecision::Float16)
        params.precision = IouPrecision::Float32;
    params.wideBoxes = isWide && params.isWide();
    return params;
}

Method methodOf(const Attributes& attrs) {
    const std::string& method = attrs.word("method");
    if (method.starts_with("matrix")) return Method::Matrix;
    if (method == "merge") return Method::Merge;
    if (method == "fusion") return Method::Fusion;
    return setsSoft(attrs.all()) ? Method::Soft : Method::Hard;
}

std::string overlapName(const Attributes& attrs) {
    constexpr std::array names{"IoU", "overlap over the smaller box", "DIoU", "probabilistic IoU"};
    return attrs.has("overlap_measure")
               ? names.at(placeIn<std::size_t>(measures(), attrs.word("overlap_measure")))
               : "IoU";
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
        .shift = perAxis("coordinate_shift"),
        .quarterTurn = quarterTurnOf(attrs)};
}

bool changesScores(const Step& step) {
    const std::string method = methodIn(step.attrs);
    return setsSoft(step.attrs) || method.starts_with("matrix") || method == "fusion";
}

bool mergesBoxes(const Step& step) {
    return methodIn(step.attrs) == "merge" || methodIn(step.attrs) == "fusion";
}

} // namespace loupe::ops::nms
