#include "engine/analysis/compare/box_changes.h"

#include "engine/graph/steps.h"
#include "engine/graph/written_boxes.h"

namespace loupe {
namespace {

struct AnsweredBoxes {
    KeptBoxList kept;
    std::vector<BoxRecord> records;
};

AnsweredBoxes answerOf(const Step& step, const RunResult& result) {
    const auto output = [&](const char* name) { return result.tensors.at({step.name, name}); };
    AnsweredBoxes answer;
    if (keepsBoxes(step)) {
        answer.kept = keptBoxesOf(step, result, transformOf(step).keptFormat);
    } else {
        for (const BoxRecord& box : listedBoxes(output(""), output("scores"), output("classes")))
            answer.kept.push_back({std::ssize(answer.kept), box.corners, box.score});
    }
    const Tensor scores = output("scores"), classes = output("classes");
    for (KeptBox& box : answer.kept) {
        // A baseline holds float32.
        for (double& corner : box.corners) corner = static_cast<float>(corner);
        const Index row = std::ssize(answer.records);
        answer.records.push_back(
            {box.corners, static_cast<float>(scores.number(row)), static_cast<Index>(classes.number(row))});
    }
    return answer;
}

} // namespace

bool isAnswerOfBoxes(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    return reference.output.empty() &&
           (hasRole(step, OpRole::KeepsBoxes) || hasRole(step, OpRole::ListsBoxes));
}

Source frozenBoxes(const Step& step, const RunResult& result) {
    std::vector<double> rows;
    for (const BoxRecord& box : answerOf(step, result).records) {
        rows.insert(rows.end(), box.corners.begin(), box.corners.end());
        rows.insert(rows.end(), {box.score, static_cast<double>(box.classId)});
    }
    return writtenBoxes(
        readWrittenBoxes({.literal = Tensor::ofNumbers(DType::Float64, {std::ssize(rows) / 6, 6}, rows)}));
}

BoxComparison changesSince(const Source& frozen, const Step& step, const RunResult& result) {
    const AnsweredBoxes now = answerOf(step, result);
    const std::vector<BoxRecord> then = boxesOfFile(readWrittenBoxes(frozen)).boxes;
    KeptBoxList before;
    for (const BoxRecord& box : then) before.push_back({-1, box.corners, box.score});
    std::vector<Index> partners = partnersAmong(now.kept, before, 0);

    // With no area, a box that has its partner overlaps no other.
    std::vector<BoxRecord> unpairedNow = now.records, unpairedThen;
    for (std::size_t i = 0; i < then.size(); ++i) {
        partners[i] < 0 ? unpairedThen.push_back(then[i]) : void(unpairedNow[partners[i]].corners = {});
    }
    const std::vector<Index> near = matchByOverlap(unpairedNow, unpairedThen).partners;
    auto next = near.begin();
    for (Index& partner : partners) partner = partner < 0 ? *next++ : partner;

    BoxComparison changes = comparisonOf(now.kept, before, partners);
    changes.byOverlap = true;
    for (std::size_t i = 0; i < then.size(); ++i) {
        if (partners[i] < 0) continue;
        const BoxRecord& box = now.records[partners[i]];
        changes.moved += box.corners != then[i].corners ? 1 : 0;
        changes.rescored += box.score != then[i].score ? 1 : 0;
        changes.reclassed += box.classId != then[i].classId ? 1 : 0;
    }
    return changes;
}

std::string changesInWords(const BoxComparison& changes) {
    Words parts;
    for (const auto& [count, one, several] :
         {std::tuple{std::ssize(changes.onlyHere), "box is new", "boxes are new"},
          {std::ssize(changes.onlyThere), "box is gone", "boxes are gone"},
          {changes.moved, "box has moved", "boxes have moved"},
          {changes.rescored, "box has another score", "boxes have another score"},
          {changes.reclassed, "box has another class", "boxes have another class"}}) {
        if (count > 0) parts.push_back(counted(count, one, several));
    }
    const std::string shared = counted(std::ssize(changes.both), "box", "boxes");
    if (parts.empty())
        return fmt::format("It has the baseline's {}, with the same scores and classes.", shared);
    return fmt::format("Since the baseline, {}. The two share {}.", listed(parts, "and"), shared);
}

} // namespace loupe
