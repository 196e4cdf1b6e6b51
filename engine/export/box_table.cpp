#include "engine/export/box_table.h"

#include <algorithm>

#include "engine/analysis/runs.h"

namespace loupe {
namespace {

void addGroup(BoxTable& table, const ResolvedBoxes& group) {
    for (Index i = 0; i < group.set.size(); ++i) {
        table.rows.push_back({group.decisions ? group.decisions->boxes[i] : BoxDecision{},
                              group.source == BoxSource::KeptBoxes ? group.candidateNumbers[i] : i,
                              group.image});
    }
}

[[noreturn]] void refuseAsBoxes(const Experiment& experiment, const RunResult& result,
                                const Reference& subject) {
    const bool isKeeper = boxSourceOf(experiment, result, subject) != BoxSource::Tensor;
    for (const Reference& needed : isKeeper ? boxReferences(experiment, subject) : std::vector<Reference>{})
        requireTensor(experiment, result, needed);
    fail("{} is {}, but boxes come from an nms step, a box file or an N×4 tensor", subject.text(),
         specText(requireTensor(experiment, result, subject).spec()));
}

} // namespace

BoxTable boxTableOf(const Experiment& experiment, const RunResult& result, const Reference& subject) {
    std::optional<ResolvedBoxes> first = resolveBoxes(experiment, result, subject);
    if (!first) refuseAsBoxes(experiment, result, subject);
    BoxTable table{.hasFates = first->source == BoxSource::Step, .images = first->images};
    addGroup(table, *first);
    table.set = std::move(first->set);
    for (Index group = 1; group < first->groups; ++group) {
        const ResolvedBoxes next = resolveBoxes(experiment, result, subject, group).value();
        addGroup(table, next);
        table.set.boxes.insert(table.set.boxes.end(), next.set.boxes.begin(), next.set.boxes.end());
        std::ranges::copy(next.set.outlines, std::back_inserter(table.set.outlines));
        table.set.frame.normalised &= next.set.frame.normalised;
    }
    if (const auto& image = table.set.frame.image)
        table.imageFileName = experiment.findInput(*image)->source.file.filename().string();
    for (const Input& input : leadingTo(experiment, subject.name).inputs) {
        const auto id = input.source.options.find("image");
        if (id != input.source.options.end() && numberIn(id->second)) table.imageId = id->second;
    }
    return table;
}

} // namespace loupe
