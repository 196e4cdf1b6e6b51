#include "engine/export/viewed_files.h"

#include "engine/analysis/compare/compare_target.h"
#include "engine/graph/pins.h"

namespace loupe {
namespace {

void changeComparedFile(ViewState& view, const PathChange& change) {
    std::optional<ComparedWith>& with = view.difference.with;
    if (!with) return;
    // A file such as "a=b.npy" is spelled like a setting, and only the disk tells them apart.
    if (const auto* variation = std::get_if<WithVariation>(&*with)) {
        if (const auto file = CompareTarget::fileIn(variation->text)) with = WithFile{*file};
    }
    if (auto* file = std::get_if<WithFile>(&*with)) file->path = change(file->path);
}

} // namespace

void changeViewedPaths(Experiment& experiment, const PathChange& change) {
    changeComparedFile(experiment.view, change);
    if (experiment.unreadablePins)
        experiment.unreadablePins = withPathsChanged(*experiment.unreadablePins, change);
    if (!experiment.pins) return;
    std::vector<Pin> pins = pinsOf(experiment);
    for (Pin& pin : pins) {
        changeComparedFile(pin.view, change);
        for (Input& input : pin.experiment.inputs) {
            if (!input.source.literal) input.source.file = change(input.source.file);
        }
    }
    setPins(experiment, std::move(pins));
}

} // namespace loupe
