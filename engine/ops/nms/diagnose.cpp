#include <algorithm>
#include <cmath>
#include <set>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/boxes/resolve.h"
#include "engine/ops/nms/box_story.h"
#include "engine/ops/nms/hooks.h"
#include "engine/ops/nms/rules.h"
#include "engine/tensor/statistics.h"

namespace loupe::ops::nms {
namespace {

void addBoxRules(Hypotheses& hypotheses, const Step& step, const Evidence& evidence) {
    if (step.inputs.contains("classes")) addValues(hypotheses, step, "class_offset", {"7680", "4096"});
    const Tensor* boxes = evidence.ours.find(step.inputs.at("boxes"));
    if (!boxes) return;
    const bool areMany = boxes->size() > 4 * mostSoftBoxes;
    addValues(hypotheses, step, "soft_nms_sigma",
              areMany ? Words{"0"} : Words{"0", "0.5", "0.25", "0.1", "1"});
    addValues(hypotheses, step, "method",
              areMany ? Words{"greedy"} : Words{"greedy", "soft_linear", "matrix", "fusion"});
    addValues(hypotheses, step, "overlap_measure", {"iou", "over_smaller", "diou"});
    if (step.inputs.contains("classes"))
        addValues(hypotheses, step, "classes_apart_by", {"label", "offset", "offset_if_few"});
    if (boxes->dtype() == DType::Float64)
        addValues(hypotheses, step, "float64_inputs", {"kept", "boxes_kept", "rounded"});
    if (listsTurnedBoxes(step)) {
        addValues(hypotheses, step, "angle_unit", {"degrees", "radians"});
        addValues(hypotheses, step, "angle_direction", {"clockwise", "anticlockwise"});
        addValues(hypotheses, step, "inside_is_whole", {"true", "false"});
        return addValues(hypotheses, step, "overlap_measure", {"probabilistic_iou"});
    }
    // Code that reads boxes in another format may well give them back converted.
    const bool hasCoordinates =
        std::ranges::count(evidence.theirs.boxReadings(), true, &BoxReading::byCoordinates) > 0;
    for (const char* format : usualBoxFormats) {
        if (hasCoordinates && step.name == evidence.reference.name &&
            !attributesOf(step).is("box_format", format))
            hypotheses.push_back({changeOf(step, "box_format", format),
                                  changeOf(step, "kept_box_format", evidence.theirs.boxFormat())});
    }
    // An IoU feels these only through rounding, sizes that are +1, or a class offset.
    const double extent = statisticsOf(*boxes).highest;
    addValues(hypotheses, step, "coordinate_scale",
              extent <= 2 ? Words{"640", "1000"} : Words{fmt::format("{:.3g}", 1 / extent), "2", "0.5"});
}

/// Adds the limits and the score threshold that their count and their lowest score point to.
void addLimits(Hypotheses& hypotheses, const Step& step, const Evidence& evidence) {
    const Shape& shape = evidence.theirs.tensor().shape();
    const Tensor& scores = evidence.ours.tensors.at(step.inputs.at("scores"));
    if (evidence.theirs.boxReadings().empty() && !shape.empty())
        addValues(hypotheses, step, "max_output_size", {std::to_string(shape[0])});
    if (step.name != evidence.reference.name || scores.size() == 0) return;

    std::set<Index> counts;
    std::set<double> lowestScores;
    for (const BoxReading& reading : evidence.theirs.boxReadings()) {
        std::map<Index, Index> perGroup{{0, 0}};
        double lowest = INFINITY;
        for (const KeptBox& box : reading.boxes) {
            if (box.place < 0) continue;
            ++perGroup[box.place / scores.shape().back()];
            lowest = std::fmin(lowest, box.score);
        }
        if (!reading.boxes.empty() && lowest == INFINITY) continue;
        counts.insert(
            std::ranges::max_element(perGroup, {}, [](const auto& group) { return group.second; })->second);
        if (std::isfinite(lowest)) lowestScores.insert(lowest);
    }
    std::vector<double> all(scores.size());
    readNumbers(scores, 0, 1, all);
    for (const double lowest : lowestScores) {
        double next = -INFINITY;
        for (const double score : all) next = score < lowest ? std::max(next, score) : next;
        // The margin keeps it below the lowest score once it is rounded to float32.
        const double margin = 1.2e-7 * std::fabs(lowest);
        if (std::isfinite(next))
            addValues(hypotheses, step, "score_threshold",
                      {settingText(next < lowest - margin ? roundestBetween(next, lowest - margin) : next)});
    }
    for (const Index count : counts) addValues(hypotheses, step, "max_output_size", {std::to_string(count)});
}

std::vector<Threshold> thresholdsOf(const Step& step, const Evidence& evidence) {
    const Statistics scores = statisticsOf(evidence.ours.tensors.at(step.inputs.at("scores")));
    return {{step.name + ".iou_threshold", 0, 1, Threshold::Raising::KeepsMore, true},
            {step.name + ".score_threshold", std::ceil(scores.lowest) - 1, std::floor(scores.highest) + 1,
             Threshold::Raising::KeepsFewer}};
}

Index workOf(const Step& step, const Evidence& evidence) {
    constexpr Index elementsPerBox = 4;
    return elementsPerBox * evidence.ours.tensors.at(step.inputs.at("scores")).size();
}

std::string whyNotKept(const BoxSet& set, const Decisions& decisions, Index box, bool isAfter) {
    const BoxRecord& record = set.boxes[box];
    const BoxDecision& decision = decisions.boxes[box];
    if (decision.fate == Fate::BelowScoreThreshold)
        return fmt::format("box {} scores {}", box, static_cast<float>(record.score));
    if (decision.fate == Fate::NotReached) return fmt::format("box {} lies past the limit", box);
    if (!decision.suppressor) return {};
    const Index winner = *decision.suppressor;
    const std::string pair = fmt::format("boxes {} and {}", std::min(box, winner), std::max(box, winner));
    const auto overlap = static_cast<float>(decision.overlap);
    const auto threshold = static_cast<float>(decisions.rules.number("iou_threshold"));
    if (overlap == threshold) return fmt::format("{} overlap by exactly {}", pair, overlap);
    const std::string amount =
        std::fabs(overlap - threshold) < 1e-3F ? fmt::format("{}", overlap) : fmt::format("{:.3g}", overlap);
    const std::string trait = classesDiffer(set, decisions, box, winner) ? ", of different classes,"
                              : record.score == set.boxes[winner].score
                                  ? fmt::format(", which both score {},", static_cast<float>(record.score))
                                  : "";
    return fmt::format("{}{} overlap by {}, so that box {} {}", pair, trait, amount, box,
                       isAfter ? "goes in yours" : "goes only under the present rules");
}

std::string firstChangedBox(const StepOutcome& before, const StepOutcome& after) {
    const BoxComparison boxes = matchByIndex(keptBoxesOf(before.step, before.result, "xyxy"),
                                             keptBoxesOf(after.step, after.result, "xyxy"));
    if (!boxes.first) return {};
    const Index count = before.result.tensors.at(before.step.inputs.at("scores")).shape().back();
    const Index place = boxes.first->place;
    if (boxes.sameBoxes()) return fmt::format("box {} is then chosen later", place % count);
    const StepOutcome& without = boxes.firstIsHere ? after : before;
    const auto resolved =
        resolveBoxes(without.experiment, without.result, {without.step.name}, place / count);
    return resolved ? whyNotKept(resolved->set, resolved->decisions.value(), place % count, boxes.firstIsHere)
                    : "";
}

std::vector<Reference> exampleReferences(const Experiment& experiment, const Step& step) {
    std::vector<Reference> references = boxReferences(experiment, {step.name});
    std::ranges::copy(keptBoxReferences(step), std::back_inserter(references));
    return references;
}

} // namespace

DiagnoseHooks diagnoseHooks() {
    return {
        // Those from "method" on are tried where they can matter, or else through the framework that has
        // them.
        .notRules = {"pad_to_max_output_size", "kept_box_format", "method", "overlap_measure",
                     "classes_apart_by", "float64_inputs", "angle_unit", "angle_direction", "inside_is_whole",
                     "soft_nms_divisor", "score_threshold_in_dtype", "flip_by_first_box",
                     "needs_positive_coordinate"},
        .clauses =
            {
                {"suppress_when=above", "suppresses at IoU > {iou_threshold}"},
                {"suppress_when=at_or_above", "suppresses at IoU ≥ {iou_threshold}"},
                {"iou_threshold", "uses an IoU threshold of about {}"},
                {"score_threshold", "uses a score threshold of about {}"},
                {"score_threshold=null", "has no score threshold"},
                {"score_passes_when=at_or_above", "lets a score equal to the threshold pass"},
                {"score_passes_when=above", "drops a score equal to the threshold"},
                {"max_output_size", "stops once it has kept {}"},
                {"max_output_size=null", "has no limit on the boxes it keeps"},
                {"max_candidates", "looks only at the best {} candidates"},
                {"box_format", "reads boxes as {}"},
                {"pass_boxes_as", "passes boxes as {} to an NMS that expects another format"},
                {"kept_box_format", "writes the kept boxes as {}"},
                {"iou_precision", "computes IoU in {}"},
                {"iou_precision=float64_distance", "computes IoU in float64 and rounds it as a distance"},
                {"threshold_precision", "holds its thresholds in {}"},
                {"reorder_corners=false", "leaves flipped corners as they are"},
                {"reorder_corners=true", "reorders flipped corners"},
                {"empty_boxes=no_overlap", "gives an empty box an IoU of 0"},
                {"empty_boxes=arithmetic", "takes the area of an empty or flipped box as it comes"},
                {"empty_boxes=full_overlap", "gives boxes with no area an IoU of 1"},
                {"nan_scores=first", "ranks a NaN score first"},
                {"nan_scores=drop", "drops a NaN score"},
                {"equal_scores=higher_index_first", "takes the higher index first among equal scores"},
                {"equal_scores=lower_index_first", "takes the lower index first among equal scores"},
                {"inclusive_sizes=true", "adds 1 to widths and heights"},
                {"inclusive_sizes=false", "does not add 1 to widths and heights"},
                {"ignore_classes=true", "ignores classes"},
                {"ignore_classes=false", "keeps classes apart"},
                {"class_offset", "separates classes by an offset of {}"},
                {"removed_boxes_suppress=true", "lets removed boxes go on suppressing"},
                {"soft_nms_sigma", "uses Soft-NMS with a sigma of {}"},
                {"soft_nms_sigma=0", "uses hard NMS"},
                {"soft_nms_keeps_threshold=true", "keeps the hard IoU threshold under Soft-NMS"},
                {"soft_nms_keeps_threshold=false", "ignores the IoU threshold under Soft-NMS"},
                {"method=greedy", "uses greedy NMS"},
                {"method=soft_linear", "uses linear Soft-NMS"},
                {"method=matrix", "uses Matrix NMS"},
                {"method=fusion", "fuses boxes by their weighted means"},
                {"overlap_measure=iou", "measures overlap by the plain IoU"},
                {"overlap_measure=over_smaller", "divides the intersection by the smaller box"},
                {"overlap_measure=diou", "measures overlap by DIoU"},
                {"overlap_measure=probabilistic_iou", "measures overlap by the probabilistic IoU"},
                {"angle_unit", "takes angles as {}"},
                {"angle_direction", "turns boxes {}"},
                {"inside_is_whole=true", "gives a turned box inside another an IoU of 1"},
                {"inside_is_whole=false", "gives a turned box inside another its real IoU"},
                {"classes_apart_by", "keeps classes apart by shifting their boxes"},
                {"classes_apart_by=label", "keeps classes apart by their labels"},
                {"float64_inputs=rounded", "rounds boxes and scores to float32"},
                {"float64_inputs=boxes_kept", "rounds scores to float32"},
                {"float64_inputs=kept", "keeps boxes and scores in float64"},
                {"coordinate_scale", "scales coordinates by {}"},
                {"coordinate_scale_y", "scales y by {}"},
                {"coordinate_shift", "shifts coordinates by {}"},
                {"coordinate_shift_y", "shifts y by {}"},
            },
        .likelyValues = {{"box_format", {usualBoxFormats.begin(), usualBoxFormats.end()}}},
        .needsInputs = true,
        .addHypotheses = addBoxRules,
        .addLimits = addLimits,
        .thresholds = thresholdsOf,
        .alignCoordinates = fitCoordinates,
        .workOf = workOf,
        .exampleOf = firstChangedBox,
        .exampleReferences = exampleReferences,
    };
}

} // namespace loupe::ops::nms
