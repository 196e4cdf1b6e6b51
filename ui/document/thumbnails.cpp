#include "ui/document/thumbnails.h"

#include "ui/render/renderer.h"
#include "ui/scene/box_panes.h"
#include "ui/scene/scene_builder.h"

namespace loupe {
namespace {

/// Boxes are drawn on a photo that their own fingerprint knows nothing of.
std::string inputsKey(const Snapshot& snapshot) {
    std::string key = boxPlacementKey(snapshot.experiment);
    for (const Input& input : snapshot.experiment.inputs) {
        if (!input.source.literal) key += snapshot.result.reports.at(input.name).fingerprint;
    }
    return key;
}

} // namespace

Thumbnails::Thumbnails(Document& document) : runner_(document.runner()), background_(document.session()) {
    delay_.setSingleShot(true);
    delay_.setInterval(120);
    connect(&delay_, &QTimer::timeout, this, &Thumbnails::drawNext);
    connect(&runner_, &Runner::snapshotChanged, this, &Thumbnails::followRunner);
    // A thumbnail may have to compute a long chain again, which would compete with the run.
    connect(&runner_, &Runner::stateChanged, this,
            [this] { runner_.isBusy() ? background_.cancel() : delay_.start(); });
}

QImage Thumbnails::of(const std::string& name) const {
    const auto found = drawn_.find(name);
    return found == drawn_.end() ? QImage() : found->second.image;
}

void Thumbnails::want(Words names) {
    if (std::exchange(wanted_, names) != names) delay_.start();
}

void Thumbnails::followRunner() {
    if (!runner_.snapshot()) background_.cancel();
    std::erase_if(drawn_, [this](const auto& entry) { return !specOf(runner_.known(), {entry.first}); });
}

void Thumbnails::drawNext() {
    const auto snapshot = runner_.snapshot();
    if (!snapshot || runner_.isBusy() || background_.isBusy()) return;
    // The findings walk the same chain, and each would push the other's place in it out of the cache.
    if (runner_.isInspecting()) return delay_.start();
    const std::string common = inputsKey(*snapshot);
    for (const std::string& name : wanted_) {
        if (!specOf(snapshot->result, {name})) continue;
        const std::string key = snapshot->result.reports.at(name).fingerprint + common;
        if (drawn_.contains(name) && drawn_.at(name).key == key) continue;
        const auto draw = [snapshot, name](const std::stop_token& stop) {
            const ViewState view{{name}, ViewKind::Output};
            const Snapshot own = snapshotFor(snapshot->executor.forTrials(), snapshot->settings,
                                             snapshot->experiment, view, stop);
            return thumbnailOf(*SceneBuilder(512).build(own, view, stop).subject(), size);
        };
        return background_.submit(draw, [this, name, key](const QImage& image) {
            drawn_[name] = {key, image};
            emit changed();
            drawNext();
        });
    }
}

} // namespace loupe
