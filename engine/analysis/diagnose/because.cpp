#include "engine/analysis/diagnose/because.h"

#include <fmt/format.h>

#include <algorithm>
#include "engine/analysis/compare/difference.h"
#include "engine/analysis/compare/kept_boxes.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/io/literal.h"
#include "engine/op_api/rearrangement.h"

namespace loupe {
namespace {

/// By "attribute=value", or by attribute alone with {} for the value.
const std::map<std::string, std::string_view>& clauses() {
    static const std::map<std::string, std::string_view> all{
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
        {"coordinate_scale", "scales coordinates by {}"},
        {"coordinate_scale_y", "scales y by {}"},
        {"coordinate_shift", "shifts coordinates by {}"},
        {"coordinate_shift_y", "shifts y by {}"},
        {"to", "casts to {}"},
        {"rounding=nearest_even", "rounds to nearest even"},
        {"rounding=toward_zero", "rounds toward zero"},
        {"overflow=wrap", "wraps values that are out of range"},
        {"overflow=saturate", "saturates values that are out of range"},
        {"overflow=infinity", "lets values overflow to infinity"},
        {"float_to_integer=wrap", "wraps floats that are out of range"},
        {"float_to_integer=saturate", "saturates floats that are out of range"},
        {"float_to_integer=via_int32",
         "casts floats through a signed integer, which is its minimum for NaN or out of range"},
        {"integer_to_integer=wrap", "wraps integers that are out of range"},
        {"integer_to_integer=saturate", "saturates integers that are out of range"},
        {"uint8_via_int64=true", "reaches uint8 through int64"},
        {"via_float32=true", "rounds twice, through float32"},
        {"saturate_float8_e4m3fn=true", "saturates float8_e4m3fn"},
        {"complex_to_bool=real_part", "reads only the real part for a bool"},
        {"float_text", "prints floats as {}"},
        {"straight_through=true", "lets the gradient pass an integer"},
        {"reverse_filter=true", "reverses the filter"},
        {"reverse_filter=false", "does not reverse the filter"},
        {"transpose_filter=true", "swaps the filter's rows and columns"},
        {"reverse_filter_channels=true", "has the filter's channels in reverse order"},
        {"filter_use=added", "adds the filter to the pixels"},
        {"filter_use=mask", "uses the filter as a mask"},
        {"filter_use=flat", "ignores the filter's weights"},
        {"preset", "uses the filter {}"},
        {"window_shift", "shifts the filter by {}"},
        {"same_padding=half_span_first", "pads by half the span first, which shifts an even filter"},
        {"same_padding=smaller_half_first", "puts the smaller half of the padding first"},
        {"border=mirror", "mirrors the image at its border"},
        {"border=skip", "skips taps outside the image"},
        {"padding", "uses {} padding"},
        {"strides", "uses a stride of {}"},
        {"dilations", "spaces the taps by {}"},
        {"data_format", "reads the image as {}"},
        {"start", "starts the maximum at {}"},
        {"empty_window_gradient=true", "sends gradient from windows with no winner"},
        {"broadcast=rows", "lets a rank-1 condition pick rows"},
        {"broadcast=numpy", "broadcasts a rank-1 condition along the last axis"},
        {"zero_gradient_stays_zero=true", "keeps a zero gradient zero through a square root"},
        {"reverse_axis", "has axis {} reversed"},
        {"permute_axes", "has its axes in the order {}"},
        {"exif=false", "does not turn the photo upright"},
    };
    return all;
}

std::string boxWitness(const BoxSet& set, Index box, bool isAfter) {
    const BoxRecord& record = set.boxes[box];
    if (record.fate == BoxFate::LowScore)
        return fmt::format("box {} scores {}", box, static_cast<float>(record.score));
    if (record.fate == BoxFate::NotReached) return fmt::format("box {} lies past the limit", box);
    if (record.suppressor < 0) return {};
    const BoxRecord& winner = set.boxes[record.suppressor];
    const std::string pair =
        fmt::format("boxes {} and {}", std::min(box, record.suppressor), std::max(box, record.suppressor));
    const auto overlap = static_cast<float>(record.overlap);
    const auto threshold = static_cast<float>(set.rules->number("iou_threshold"));
    if (overlap == threshold) return fmt::format("{} overlap by exactly {}", pair, overlap);
    const std::string amount =
        std::fabs(overlap - threshold) < 1e-3F ? fmt::format("{}", overlap) : fmt::format("{:.3g}", overlap);
    const std::string trait = record.classId != winner.classId ? ", of different classes,"
                              : record.score == winner.score
                                  ? fmt::format(", which both score {},", static_cast<float>(record.score))
                                  : "";
    return fmt::format("{}{} overlap by {}, so that box {} {}", pair, trait, amount, box,
                       isAfter ? "goes in yours" : "goes only under the present rules");
}

std::string nmsWitness(const Step& before, const Step& after, const RunResult& was, const RunResult& is) {
    const BoxComparison boxes =
        matchByIndex(keptBoxesOf(before, was, "xyxy"), keptBoxesOf(after, is, "xyxy"));
    if (!boxes.first) return {};
    const Index count = was.tensors.at(before.inputs.at("scores")).shape().back();
    const Index place = boxes.first->place;
    if (boxes.sameBoxes()) return fmt::format("box {} is then chosen later", place % count);
    const auto set =
        boxes.firstIsHere ? boxesOfStep(after, is, place / count) : boxesOfStep(before, was, place / count);
    return set ? boxWitness(*set, place % count, boxes.firstIsHere) : "";
}

/// What in this input feels the change: "boxes 3 and 7 overlap by exactly 0.5". Empty if nothing stands out.
std::string witnessClause(TrialRunner& runner, const SettingChanges& from, const SettingChanges& to) {
    const Experiment before = runner.changedBy(from), after = runner.changedBy(to);
    const Reference reference = runner.evidence().reference;
    std::vector<Reference> wanted{reference};
    const Step* last = after.findStep(reference.name);
    const bool isPlainCast =
        last && last->op == "cast" && reference.output.empty() && !rearranges(last->attrs);
    if (isPlainCast) wanted.push_back(last->inputs.at("x"));
    for (const Step& step : after.steps) {
        if (step.op != "nms") continue;
        for (const auto& list : {keptBoxReferences(step), boxFactReferences(step)})
            wanted.insert(wanted.end(), list.begin(), list.end());
        for (const auto& [port, source] : step.inputs) wanted.push_back(source);
    }
    const RunResult was = runner.run(from, wanted);
    const RunResult is = runner.run(to, wanted);
    if (!was.missing.empty() || !is.missing.empty()) return {};
    for (const Step& step : after.steps) {
        if (step.op != "nms") continue;
        if (std::string witness = nmsWitness(*before.findStep(step.name), step, was, is); !witness.empty())
            return witness;
    }

    const Tensor& old = was.tensors.at(reference);
    const Tensor& now = is.tensors.at(reference);
    const TensorDifference difference = differenceOf(now, old, {}, runner.stop());
    if (!difference.comparable)
        return fmt::format("{} is then {} and not {}", reference.text(), shapeText(now.shape()),
                           shapeText(old.shape()));
    if (difference.first < 0) return {};
    const Index first = difference.first;
    const std::string source =
        isPlainCast ? fmt::format(", from {},", elementText(is.tensors.at(last->inputs.at("x")), first)) : "";
    return fmt::format(
        "{}{} is then {} and not {}{}", Element{reference, indexOf(now.shape(), first)}.text(), source,
        elementText(now, first), elementText(old, first),
        difference.count > 1 ? fmt::format(" ({} change)", counted(difference.count, "element")) : "");
}

/// The rules of a framework that this match needs.
SettingChanges rulesBehind(TrialRunner& runner, const Trial& match, std::size_t place) {
    const std::string name = Reference::parse(match.changes[place].target).name;
    Trial spelledOut = match;
    spelledOut.changes.erase(spelledOut.changes.begin() + place);
    const Settings before = attributesOf(*runner.changedBy(spelledOut.changes).findStep(name)).all();
    const Settings after = attributesOf(*runner.changedBy(match.changes).findStep(name)).all();
    for (const auto& [key, value] : after) {
        if (!before.contains(key) || before.at(key) != value)
            spelledOut.changes.push_back({name + '.' + key, settingText(value)});
    }
    SettingChanges rules = runner.pared(spelledOut).changes;
    std::erase_if(rules,
                  [&](const SettingChange& rule) { return std::ranges::count(match.changes, rule) > 0; });
    return rules;
}

} // namespace

std::string ruleClause(const Experiment& changed, const SettingChange& rule) {
    const auto [name, attribute] = Reference::parse(rule.target);
    const Step* step = changed.findStep(name);
    if (attribute == "suppress_when")
        return fmt::format("suppresses at IoU {} {}", rule.value == "above" ? ">" : "≥",
                           attributesOf(*step).number("iou_threshold"));
    if (const auto exact = clauses().find(attribute + '=' + rule.value); exact != clauses().end())
        return std::string(exact->second);
    if (rule.value == "null") return fmt::format("leaves {} out", rule.target);
    if (const auto any = clauses().find(attribute); any != clauses().end())
        return fmt::format(fmt::runtime(any->second), rule.value);
    return fmt::format("has {} at {}", rule.target, rule.value);
}

std::string becauseOf(TrialRunner& runner, const SettingChanges& base, const Trial& match) {
    if (match.changes.empty()) return "The experiment gives this result as it is.";
    const Experiment changed = runner.changedBy(match.changes);
    Words parts, own;
    for (std::size_t i = 0; i < match.changes.size(); ++i) {
        const SettingChange& change = match.changes[i];
        if (!change.target.ends_with(".like")) {
            own.push_back(ruleClause(changed, change));
            continue;
        }
        Words rules;
        for (const SettingChange& rule : rulesBehind(runner, match, i))
            rules.push_back(ruleClause(changed, rule));
        parts.push_back(
            fmt::format("{} {}", change.value == "null" ? "The default" : frameworkTitle(change.value),
                        rules.empty() ? "has other rules for " + Reference::parse(change.target).name
                                      : listed(rules, "and")));
    }
    if (!own.empty())
        parts.push_back(fmt::format("{} code {}", parts.empty() ? "Your" : "your", listed(own, "and")));
    const std::string witness = witnessClause(runner, base, match.changes);
    return fmt::format("{}{}.", fmt::join(parts, "; "), witness.empty() ? "" : ", and " + witness);
}

} // namespace loupe
