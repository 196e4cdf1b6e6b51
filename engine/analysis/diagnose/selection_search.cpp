#include "engine/analysis/diagnose/selection_search.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/diagnose/box_rewriting.h"
#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/boxes/decisions.h"

namespace loupe {
namespace {

/// The commonest come first.
constexpr std::array usualOverlaps{0.45, 0.5, 0.7, 0.6, 0.65, 0.4, 0.3};
constexpr std::array usualScores{0.25, 0.5,  0.3,  0.4,  0.1,  0.2,  0.6,  0.7,
                                 0.8,  0.35, 0.45, 0.05, 0.15, 0.01, 0.001};

} // namespace

SelectionSearch::SelectionSearch(const Executor& executor, const DetectorSteps& steps,
                                 const RunSettings& settings, const RelatedBoxes& theirs,
                                 std::stop_token stop)
    : executor_(executor), steps_(steps), settings_(settings), theirs_(theirs), stop_(std::move(stop)) {
    if (!keepsBoxes(*steps.gate)) return;
    rules_ = rulesOf(steps.experiment, *steps.gate);
    for (Suspect& rule : rules_) rule.clause += " in NMS";
    for (const char* sigma : {"0.5", "0.25"}) rules_ = rules_ + withValue("soft_nms_sigma", sigma);
    rules_.push_back({withValue("iou_threshold", "1").front().change, "does no NMS"});
    if (transformOf(*steps.gate).isTurned()) {
        rules_ =
            rules_ + withValue("overlap_measure", "probabilistic_iou") + withValue("overlap_measure", "iou");
    } else if (attributesOf(steps.listing).is("box_format", attributesOf(*steps.gate).word("box_format"))) {
        rules_.push_back(
            misreadBoxes("xyxy", "xywh",
                         "passes corners to an NMS that takes x y width height, as cv2.dnn.NMSBoxes does"));
        rules_.push_back(misreadBoxes(
            "xywh", "xyxy", "passes x y width height to an NMS that takes corners, as torchvision's does"));
    }
}

Suspect SelectionSearch::misreadBoxes(const std::string& passed, const std::string& expected,
                                      const std::string& clause) const {
    const Step& nms = *steps_.gate;
    const BoxRewriting rewriting = fromFormatTo(attributesOf(nms).word("box_format"), passed);
    return {{{changeOf(nms, "box_format", expected), changeOf(steps_.listing, "box_format", passed)},
             {{nms.name, "boxes", "boxes as " + passed, stepsOfRewriting(rewriting)}}},
            clause};
}

Suspects SelectionSearch::withValue(const char* attribute, const std::string& value) const {
    return {suspectOf(steps_.experiment, {changeOf(*steps_.gate, attribute, value)})};
}

std::optional<BoxComparison> SelectionSearch::compare(const Suspects& suspects) {
    ++trials;
    const RunResult result = executor_.run(
        {amended(steps_.experiment, amendmentOf(suspects)), settings_, detectionReferences(steps_.listing)},
        stop_);
    if (!result.missing.empty()) return std::nullopt;
    return compareDetections(detectionsOf(steps_.listing, result).set, theirs_);
}

bool SelectionSearch::matches(const Suspects& suspects) {
    const std::optional<BoxComparison> comparison = compare(suspects);
    return comparison && comparison->faults() == 0;
}

Suspects SelectionSearch::withRoundestThreshold(const Suspects& rules, double lowest) {
    if (matches(rules)) return rules;
    std::vector<double> thresholds(usualScores.begin(), usualScores.end());
    for (const double unit : {100, 1000, 10000}) thresholds.push_back((std::ceil(lowest * unit) - 1) / unit);
    for (const double threshold : thresholds) {
        Suspects rounded = rules + withValue("score_threshold", settingText(threshold));
        if (threshold < lowest && matches(rounded)) return rounded;
    }
    return rules +
           withValue("score_threshold", settingText(roundestBetween(lowest - 1e-6 * std::abs(lowest),
                                                                    lowest - 2e-7 * std::abs(lowest))));
}

/// The best box that only one side has tells on which side the threshold lies.
std::optional<Suspects> SelectionSearch::withFittedOverlap(const Suspects& start) {
    double low = 0, high = 1;
    while (high - low > 1e-3) {
        const double middle = roundestBetween(low + (high - low) / 4, high - (high - low) / 4);
        const Suspects overlap = withValue("iou_threshold", settingText(middle));
        const std::optional<BoxComparison> comparison = compare(start + overlap);
        if (comparison && comparison->faults() == 0) {
            for (const double usual : usualOverlaps) {
                const Suspects rounded = withValue("iou_threshold", settingText(usual));
                if (usual > low && usual < high && matches(start + rounded)) return rounded;
            }
            return overlap;
        }
        if (!comparison || comparison->sameBoxes()) break;
        (comparison->firstIsHere ? high : low) = middle;
    }
    return std::nullopt;
}

std::vector<Suspects> SelectionSearch::complete(const Suspects& start, double lowest, bool isThorough) {
    if (matches(start)) return {start};
    // Just under their lowest box, the threshold is out of the way of every other rule.
    const double under = lowest - 1e-6 * std::abs(lowest);
    const Suspects threshold =
        std::isfinite(under) ? withValue("score_threshold", settingText(under)) : Suspects{};
    std::vector<Suspects> found;
    const auto keep = [&](const Suspects& rules) {
        found.push_back(withRoundestThreshold(start + rules, lowest));
    };
    if (matches(start + threshold)) keep({});
    // A few boxes above a threshold may as well be the first few.
    const Suspects limit = keepsBoxes(*steps_.gate)
                               ? withValue("max_output_size", std::to_string(theirs_.set.size()))
                               : Suspects{};
    if (!found.empty() && !limit.empty() && matches(start + limit)) found.push_back(start + limit);
    if (!found.empty() || !keepsBoxes(*steps_.gate)) return found;

    if (const auto overlap = withFittedOverlap(start + threshold)) keep(*overlap);
    for (const Suspect& rule : rules_) {
        if (matches(start + Suspects{rule} + threshold) || (!isThorough && matches(start + Suspects{rule})))
            keep({rule});
    }
    if (!found.empty() || !isThorough) return found;
    for (const Suspect& rule : rules_) {
        if (const auto overlap = withFittedOverlap(start + Suspects{rule} + threshold))
            keep(Suspects{rule} + *overlap);
    }
    return found;
}

} // namespace loupe
