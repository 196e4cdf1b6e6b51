#include "ui/document/presenter.h"

#include "ui/render/renderer.h"

namespace loupe {
namespace {

/// Boxes are drawn on a photo that their own fingerprint knows nothing of.
std::string inputsKey(const Snapshot& snapshot) {
    std::string key;
    for (const Input& input : snapshot.experiment.inputs) {
        if (input.source.literal) continue;
        key += snapshot.result.reports.at(input.name).fingerprint;
        for (const auto& [name, value] : input.source.annotations) key += value;
    }
    return key;
}

} // namespace

Presenter::Presenter(Document& document) : document_(document) {
    const Runner* runner = &document.runner();
    connect(runner, &Runner::snapshotChanged, this, &Presenter::refreshScene);
    thumbnailDelay_.setSingleShot(true);
    connect(&thumbnailDelay_, &QTimer::timeout, this, &Presenter::refreshThumbnails);
    connect(runner, &Runner::snapshotChanged, this,
            [this, runner] { runner->snapshot() ? thumbnailDelay_.start(120) : refreshThumbnails(); });
    connect(runner, &Runner::stateChanged, this, &Presenter::stateChanged);
    connect(&document, &Document::viewChanged, this, &Presenter::refreshScene);
    connect(&sceneWork_, &Background::failed, this, [this](const QString& message) {
        sceneFailed_ = true;
        emit failed(message);
        emit stateChanged();
    });
}

QImage Presenter::thumbnail(const std::string& name) const {
    const auto found = thumbnails_.find(name);
    return found == thumbnails_.end() ? QImage() : found->second.image;
}

void Presenter::setPick(Pick pick) {
    pick_ = std::move(pick);
    pickToCome_.reset();
    emit pickChanged();
}

void Presenter::cancel() {
    if (!isDrawing()) return;
    sceneWork_.cancel();
    sceneFailed_ = true;
    emit stateChanged();
}

void Presenter::refreshScene() {
    const auto snapshot = document_.runner().snapshot();
    if (!snapshot) {
        sceneWork_.cancel();
        return show({});
    }
    // While what the view needs is still on its way, the last picture stays.
    if (document_.runner().isBusy() && !canShow(*snapshot, document_.view())) return;
    const auto report = [this](double fraction) {
        QMetaObject::invokeMethod(this, [this, fraction] {
            progress_ = fraction;
            emit stateChanged();
        });
    };
    progress_ = -1;
    sceneWork_.submit(
        [this, snapshot, report, view = document_.view()](const std::stop_token& stop) {
            return sceneBuilder_.build(*snapshot, view, stop, report);
        },
        [this](Scene scene) { show(std::move(scene)); });
    emit stateChanged();
}

void Presenter::show(Scene scene) {
    const Pane* subject = scene.subject();
    const auto isBox = [&](Index box) { return subject && subject->boxes && subject->boxes->has(box); };
    if (scene.name != scene_->name) pick_ = {.pixel = pick_.pixel};
    if (pickToCome_) pick_ = *pickToCome_;
    if (document_.runner().isCurrent() && !sceneWork_.isBusy()) pickToCome_.reset();
    if (!isBox(pick_.box)) pick_ = {.pixel = pick_.pixel};
    std::erase_if(pick_.boxesThere, std::not_fn(isBox));
    if (pick_.pixel &&
        !(subject && subject->picture && !subject->boxes && subject->picture->plane.contains(*pick_.pixel))) {
        pick_.pixel.reset();
    }
    scene_ = std::make_shared<const Scene>(std::move(scene));
    sceneFailed_ = false;
    emit sceneChanged();
    emit stateChanged();
}

void Presenter::refreshThumbnails() {
    const auto snapshot = document_.runner().snapshot();
    if (!snapshot) {
        thumbnailWork_.cancel();
        return thumbnails_.clear();
    }
    const auto draw = [this, snapshot, earlier = thumbnails_](const std::stop_token& stop) {
        Thumbnails drawn;
        const std::string common = inputsKey(*snapshot);
        for (const std::string& name : snapshot->experiment.names()) {
            const Report& report = snapshot->result.reports.at(name);
            if (!report.error.empty()) continue;
            const std::string key = report.fingerprint + common;
            if (earlier.contains(name) && earlier.at(name).key == key) {
                drawn[name] = earlier.at(name);
                continue;
            }
            const Scene scene = thumbnailBuilder_.build(*snapshot, {{name, ""}, ViewKind::Output}, stop);
            drawn[name] = {key, thumbnailOf(*scene.subject(), thumbnailSize)};
        }
        return drawn;
    };
    thumbnailWork_.submit(draw, [this](Thumbnails drawn) {
        thumbnails_ = std::move(drawn);
        emit thumbnailsChanged();
    });
}

} // namespace loupe
