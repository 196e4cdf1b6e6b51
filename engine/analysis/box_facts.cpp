#include "engine/analysis/box_facts.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/trials.h"
#include "engine/edit/box_edits.h"
#include "engine/ops/nms/box_transform.h"

namespace loupe {
namespace {

nms::Box numbersAt(const Tensor& boxes, Index box) {
    return {boxes.number(4 * box), boxes.number(4 * box + 1), boxes.number(4 * box + 2),
            boxes.number(4 * box + 3)};
}

const Tensor* atPort(const Step& step, std::string_view port, const RunResult& result) {
    const auto wired = step.inputs.find(port);
    return wired == step.inputs.end() ? nullptr : result.find(wired->second);
}

/// `chosen` is a list of boxes, or rows of batch, class and box.
void recordRounds(BoxSet& set, const Tensor& chosen, Index batch, Index classId) {
    const Index width = chosen.rank() == 2 ? 3 : 1;
    const auto values = chosen.values<std::int64_t>();
    for (Index row = 0; row + width <= std::ssize(values); row += width) {
        if (width == 3 && (values[row] != batch || values[row + 1] != classId)) continue;
        const Index box = values[row + width - 1];
        // Padding repeats box 0.
        if (box < 0 || box >= std::ssize(set.boxes)) continue;
        if (set.boxes[box].fate != BoxFate::Kept || set.boxes[box].round > 0) continue;
        set.kept.push_back(box);
        set.boxes[box].round = std::ssize(set.kept);
    }
}

/// With three decimals, or as many more as tell it from `other`.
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

BoxStory suppressedStory(const BoxSet& set, Index box) {
    const BoxRecord& loser = set.boxes[box];
    const Attributes& rules = *set.rules;
    const bool soft = rules.has("soft_nms_sigma") && rules.number("soft_nms_sigma") > 0;
    const std::string faded = "Soft-NMS lowered its score until it was no longer above the score threshold.";
    if (loser.suppressor < 0) return {"Suppressed", "by the boxes kept before it.", faded};

    const BoxRecord& winner = set.boxes[loser.suppressor];
    const double threshold = rules.number("iou_threshold");
    BoxStory story{"Suppressed", fmt::format("by box {} in round {}.", loser.suppressor, winner.round), {}};
    if (winner.round == 0) story.circumstance = fmt::format("by box {}, itself removed.", loser.suppressor);
    const std::string overlap = apartFrom(loser.overlap, threshold);
    if (soft) {
        story.reason = fmt::format("Their IoU is {}. {}", overlap, faded);
    } else {
        story.reason = fmt::format("Their IoU is {}, {} {}, and {}.", overlap,
                                   rules.is("suppress_when", "at_or_above") ? "at or above" : "above",
                                   threshold, rankingClause(loser, winner));
    }
    if (loser.classId != winner.classId) {
        story.reason += fmt::format(" Their classes differ: {} and {}.", set.className(box),
                                    set.className(loser.suppressor));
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

std::string_view fateName(BoxFate fate) {
    constexpr std::array<std::string_view, 4> names{"kept", "suppressed", "low score", "not reached"};
    return names.at(static_cast<std::size_t>(fate));
}

std::string BoxSet::className(Index box) const {
    const auto named = classNames.find(boxes[box].classId);
    return named == classNames.end() ? std::to_string(boxes[box].classId) : named->second;
}

bool isSoftNms(const Step& step) {
    // No framework's rules set it, and this must also serve for a step whose other attributes are wrong.
    const auto sigma = step.attrs.find("soft_nms_sigma");
    return step.op == "nms" && sigma != step.attrs.end() && numberIn(sigma->second).value_or(0) > 0;
}

BoxSet boxesOfFile(const LoadedFile& file) {
    BoxSet set{.hasClasses = file.hasClasses, .classNames = file.classNames};
    set.boxes.resize(file.scores.size());
    for (Index i = 0; i < std::ssize(set.boxes); ++i) {
        set.boxes[i] = {numbersAt(file.tensor, i), file.scores.values<float>()[i],
                        file.classes.values<std::int64_t>()[i]};
    }
    return set;
}

std::vector<Reference> boxFactReferences(const Step& nms) {
    return {{nms.name, "fate"}, {nms.name, "suppressor"}, {nms.name, "overlap"}, {nms.name, "count"}};
}

std::optional<BoxSet> boxesOfStep(const Step& nms, const RunResult& result, Index group) {
    const Tensor* boxes = atPort(nms, "boxes", result);
    const Tensor* scores = atPort(nms, "scores", result);
    const Tensor* classes = atPort(nms, "classes", result);
    const Tensor* chosen = result.find({nms.name, ""});
    const Tensor* fates = result.find({nms.name, "fate"});
    const Tensor* suppressors = result.find({nms.name, "suppressor"});
    const Tensor* overlaps = result.find({nms.name, "overlap"});
    if (!boxes || !scores || !chosen || !fates || !suppressors || !overlaps) return std::nullopt;

    const bool batched = scores->rank() == 3;
    BoxSet set{.hasClasses = classes || batched, .rules = attributesOf(nms)};
    if (classes) {
        const auto& file = result.reports.at(nms.inputs.find("classes")->second.name).file;
        set.classNames = file ? file->classNames : nms.classNames;
    }
    if (scores->size() == 0) return set;

    const Index count = scores->shape().back();
    const Index classCount = batched ? scores->shape()[1] : 1;
    set.groups = scores->size() / count;
    group = std::clamp<Index>(group, 0, set.groups - 1);
    const Index batch = group / classCount;
    const std::string& format = set.rules->word("box_format");
    const nms::BoxTransform transform(*set.rules);
    set.boxes.resize(count);
    for (Index i = 0; i < count; ++i) {
        const Index at = group * count + i;
        set.boxes[i] = {nms::cornersOf(transform.read(numbersAt(*boxes, batch * count + i)), format),
                        scores->number(at),
                        classes ? static_cast<Index>(classes->number(i)) : group % classCount,
                        static_cast<BoxFate>(fates->values<std::uint8_t>()[at]),
                        suppressors->values<std::int64_t>()[at],
                        overlaps->number(at)};
    }
    recordRounds(set, *chosen, batch, group % classCount);
    return set;
}

std::vector<Index> removedBy(const BoxSet& set, Index box) {
    std::vector<Index> removed;
    for (Index i = 0; i < std::ssize(set.boxes); ++i) {
        if (set.boxes[i].suppressor == box) removed.push_back(i);
    }
    std::ranges::stable_sort(removed, std::greater{}, [&](Index i) { return set.boxes[i].score; });
    return removed;
}

BoxStory explainBox(const BoxSet& set, Index box) {
    const BoxRecord& candidate = set.boxes.at(box);
    if (candidate.fate == BoxFate::Suppressed) return suppressedStory(set, box);
    if (candidate.fate == BoxFate::LowScore) {
        return {"Dropped", "before the first round.", lowScoreReason(*set.rules, candidate.score)};
    }
    if (candidate.fate == BoxFate::NotReached) {
        return {
            "Not reached", "because of a limit.",
            fmt::format("Its score is {:.3f}. The step stopped at {}, or ran out of places for candidates, "
                        "before its turn.",
                        candidate.score, counted(std::ssize(set.kept), "kept box", "kept boxes"))};
    }
    const Index removed = std::ranges::count(set.boxes, box, &BoxRecord::suppressor);
    return {"Kept", fmt::format("in round {}.", candidate.round),
            fmt::format("Its score is {:.3f}, and no box kept before it overlaps it too much. It removed {}.",
                        candidate.score, removed == 0 ? "none" : counted(removed, "box", "boxes"))};
}

} // namespace loupe
