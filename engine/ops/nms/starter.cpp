#include "engine/edit/dropped_files.h"
#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/ops/nms/hooks.h"

namespace loupe::ops::nms {
namespace {

/// Throws Error for an array that may hold boxes but cannot be wired as it is.
std::optional<Step> nmsOfArrays(const Starter& starter, const Words& names) {
    for (const std::string& name : names) {
        const Tensor* boxes = starter.tensorAt({name});
        const LoadedFile* file = starter.known.fileOf(name);
        if (!boxes || (file && file->kind == FileKind::Image)) continue;
        const bool listsBoxes = (boxes->rank() == 2 || boxes->rank() == 3) &&
                                (boxes->shape().back() == 4 || boxes->shape().back() == 5);
        for (const std::string& other : listsBoxes ? names : Words{}) {
            const Tensor* scores = starter.tensorAt({other});
            if (other != name && scores && areScoresOf(*boxes, *scores)) {
                return Step{"kept",
                            "nms",
                            {{"boxes", {name}}, {"scores", {other}}},
                            boxes->shape().back() == 5 ? Settings{{"box_format", "cxcywha"}} : Settings{}};
            }
        }
        if (file && !file->alternatives.empty()) {
            fail(
                "{} was read as a plain array, {}; to read it as boxes, choose what the file holds with "
                "its option box_format or format",
                name, specText(boxes->spec()));
        }
    }
    return std::nullopt;
}

std::string addNms(Starter& starter, const std::string& selected) {
    if (hasRole(starter.experiment.findStep(selected), OpRole::LabelsObjects))
        return addStep(starter.experiment,
                       {"kept", "nms", {{"boxes", {selected, "boxes"}}, {"scores", {selected, "areas"}}}});
    Words candidates = namesOf(starter.experiment.inputs);
    candidates.insert(candidates.begin(), selected);
    for (const std::string& name : candidates) {
        if (starter.holdsBoxes(name))
            return addStep(starter.experiment, nmsOf(name, *starter.known.fileOf(name)));
    }
    if (const auto step = nmsOfArrays(starter, candidates)) return addStep(starter.experiment, *step);

    // With no boxes yet, three typed ones give the thresholds something to act on.
    const Tensor* picture = starter.tensorAt({selected, ""});
    const bool sized = picture && picture->rank() >= 2;
    const double unit =
        sized ? std::max<Index>(std::min(picture->shape()[0], picture->shape()[1]) / 10, 1) : 10;
    std::vector<double> corners{1, 1, 6, 6, 2, 1, 7, 6, 4, 4, 9, 9};
    for (double& corner : corners) corner *= unit;
    const std::string name = addStep(starter.experiment, {.name = "kept", .op = "nms"});
    wireLiteral(starter.experiment, name, "boxes",
                {.literal = Tensor::ofNumbers(DType::Float32, {3, 4}, corners)});
    wireLiteral(starter.experiment, name, "scores",
                {.literal = Tensor::ofNumbers(DType::Float32, {3}, {0.9, 0.8, 0.7})});
    return name;
}

} // namespace

StarterHooks starterHooks() {
    return {.add = addNms};
}

} // namespace loupe::ops::nms
