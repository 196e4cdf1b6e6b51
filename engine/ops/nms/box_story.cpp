#include "engine/ops/nms/box_story.h"

#include <algorithm>
#include <cmath>

#include "engine/ops/nms/rules.h"

namespace loupe::ops::nms {
namespace {

/// Returns the value with three decimals, or as many more as tell it from `other`.
std::string apartFrom(double value, double other) {
    int decimals = 3;
    const auto text = [&](double number) { return fmt::format("{:.{}f}", number, decimals); };
    while (decimals < 9 && value != other && text(value) == text(other)) ++decimals;
    return text(value);
}

std::string rankingClause(const BoxRecord& loser, const BoxRecord& winner) {
    const std::string score = apartFrom(loser.score, winner.score);
    if (loser.score == winner.score) return fmt::format("both score {}, so their order decided", score);
    return fmt::format("its score {} {} {}", score, loser.score < winner.score ? "is below" : "ranked after",
                       apartFrom(winner.score, loser.score));
}

BoxStory suppressedStory(const BoxSet& set, const Decisions& decisions, Index box) {
    const BoxDecision& decision = decisions.boxes[box];
    const Attributes& rules = decisions.rules;
    const Method method = methodOf(rules);
    if (!decision.suppressor && method == Method::Hard)
        return {"Left out", "as if it were padding.", "None of its coordinates is positive."};
    const std::string faded =
        method == Method::Matrix
            ? "Matrix NMS lowered its score for that, until it was no longer above the final score threshold."
            : "Soft-NMS lowered its score until it was no longer above the score threshold.";
    if (!decision.suppressor)
        return {"Dropped", "at the end.",
                "No box lowered its score, which is not above the final score threshold."};

    const Index winner = *decision.suppressor;
    const Index round = decisions.boxes[winner].round;
    const double threshold = rules.number("iou_threshold");
    BoxStory story{"Suppressed", fmt::format("by box {} in round {}.", winner, round), {}};
    if (round == 0) story.circumstance = fmt::format("by box {}, itself removed.", winner);
    if (method == Method::Merge || method == Method::Fusion)
        story = {"Merged", fmt::format("into box {}.", winner)};
    const std::string overlap = apartFrom(decision.overlap, threshold);
    const char* past = rules.is("suppress_when", "at_or_above") ? "at or above" : "above";
    if (method == Method::Matrix || (method == Method::Soft && !(rules.flag("soft_nms_keeps_threshold") &&
                                                                 decision.overlap >= threshold))) {
        story.reason = fmt::format("Their {} is {}. {}", overlapName(rules), overlap, faded);
    } else if (method == Method::Fusion) {
        story.reason = fmt::format("Its {} with the mean of that cluster so far is {}, {} {}.",
                                   overlapName(rules), overlap, past, threshold);
    } else {
        story.reason = fmt::format("Their {} is {}, {} {}, and {}.", overlapName(rules), overlap, past,
                                   threshold, rankingClause(set.boxes[box], set.boxes[winner]));
    }
    if (classesDiffer(set, decisions, box, winner)) {
        story.reason +=
            fmt::format(" Their classes differ: {} and {}.", set.className(box), set.className(winner));
    }
    return story;
}

std::string lowScoreReason(const Attributes& rules, double score) {
    if (std::isnan(score)) return "Its score is NaN.";
    if (!rules.has("score_threshold")) return fmt::format("Its score is {}.", score);
    const double threshold = rules.number("score_threshold");
    return fmt::format("Its score {} is not above the score threshold {}.", apartFrom(score, threshold),
                       threshold);
}

} // namespace

BoxStory explainBox(const BoxSet& set, const Decisions& decisions, Index box) {
    const BoxDecision& decision = decisions.boxes.at(box);
    const double score = set.boxes[box].score;
    if (decision.fate == Fate::Suppressed) return suppressedStory(set, decisions, box);
    if (decision.fate == Fate::BelowScoreThreshold) {
        return {"Dropped", "before the first round.", lowScoreReason(decisions.rules, score)};
    }
    if (decision.fate == Fate::NotReached) {
        return {
            "Not reached", "because of a limit.",
            fmt::format("Its score is {:.3f}. The step stopped at {}, or ran out of places for candidates, "
                        "before its turn.",
                        score, counted(std::ssize(decisions.kept), "kept box", "kept boxes"))};
    }
    const Index removed = std::ranges::count(decisions.boxes, std::optional(box), &BoxDecision::suppressor);
    const Method method = methodOf(decisions.rules);
    const char* because = method == Method::Soft || method == Method::Matrix
                              ? "overlaps did not lower it too far"
                          : method == Method::Fusion ? "it overlaps no earlier cluster too much"
                                                     : "no box kept before it overlaps it too much";
    return {"Kept", fmt::format("in round {}.", decision.round),
            fmt::format("Its score is {:.3f}, and {}. It {} {}.", score, because,
                        method == Method::Merge || method == Method::Fusion ? "took in" : "removed",
                        removed == 0 ? "none" : counted(removed, "box", "boxes"))};
}

bool classesDiffer(const BoxSet& set, const Decisions& decisions, Index a, Index b) {
    return decisions.sawClasses && set.boxes[a].classId != set.boxes[b].classId;
}

} // namespace loupe::ops::nms
