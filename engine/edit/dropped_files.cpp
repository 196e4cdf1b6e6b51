#include "engine/edit/dropped_files.h"

#include <algorithm>

#include "engine/edit/edits.h"
#include "engine/op_api/op.h"

namespace loupe {
namespace {

/// Boxes that came without scores take them from the one array that fits, if either has just been opened.
void adoptScores(Experiment& experiment, const std::map<std::string, const LoadedFile*>& opened,
                 const RunResult& known) {
    const auto fileOf = [&](const std::string& name) {
        return opened.contains(name) ? opened.at(name) : known.fileOf(name);
    };
    for (Step& step : experiment.steps) {
        if (!keepsBoxes(step) || !step.inputs.contains("scores")) continue;
        Reference& scores = step.inputs.at("scores");
        const LoadedFile* boxes = fileOf(scores.name);
        if (!boxes || boxes->kind != FileKind::Boxes || boxes->hasScores) continue;
        Words fitting = namesOf(experiment.inputs);
        std::erase_if(fitting, [&](const std::string& name) {
            return !fileOf(name) || !areScoresOf(boxes->tensor, fileOf(name)->tensor);
        });
        if (fitting.size() == 1 && (opened.contains(fitting[0]) || opened.contains(scores.name)))
            scores = {fitting[0]};
    }
}

} // namespace

std::string addFiles(Experiment& experiment, std::vector<DroppedFile> files, const RunResult& known) {
    std::map<std::string, const LoadedFile*> opened;
    std::ranges::stable_sort(files, {}, [](const DroppedFile& file) { return file.contents->kind; });
    std::string shown;
    for (DroppedFile& file : files) {
        const FileKind kind = file.contents->kind;
        const char* stem = kind == FileKind::Image   ? "photo"
                           : kind == FileKind::Boxes ? "raw"
                           : kind == FileKind::Model ? "model"
                                                     : "array";
        shown = addInput(experiment, stem, std::move(file.source));
        opened[shown] = file.contents.get();
        if (kind == FileKind::Boxes && std::ranges::none_of(experiment.steps, keepsBoxes)) {
            shown = addStep(experiment, nmsOf(shown, *file.contents));
        }
    }
    adoptScores(experiment, opened, known);
    return shown;
}

Step nmsOf(const std::string& input, const LoadedFile& file) {
    Step step{
        .name = "kept", .op = "nms", .inputs = {{"boxes", {input, "boxes"}}, {"scores", {input, "scores"}}}};
    if (file.hasClasses) step.inputs["classes"] = {input, "classes"};
    if (file.turned) {
        step.inputs["boxes"].output = "turned";
        // Some frameworks take radians, and the file gives degrees whichever one the step is like.
        step.attrs = {{"box_format", "cxcywha"}, {"angle_unit", "degrees"}};
    }
    return step;
}

bool areScoresOf(const Tensor& boxes, const Tensor& scores) {
    if (!isFloat(scores.dtype())) return false;
    if (boxes.rank() == 2) return scores.shape() == Shape{boxes.shape()[0]};
    return scores.rank() == 3 && scores.shape()[0] == boxes.shape()[0] &&
           scores.shape()[2] == boxes.shape()[1];
}

} // namespace loupe
