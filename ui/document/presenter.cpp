#include "ui/document/presenter.h"

#include "engine/evaluation/evaluation.h"
#include "ui/layers/truth_layer.h"

namespace loupe {

Presenter::Presenter(Document& document) : document_(document) {
    const Runner* runner = &document.runner();
    connect(runner, &Runner::snapshotChanged, this, &Presenter::refreshScene);

    connect(runner, &Runner::stateChanged, this, &Presenter::stateChanged);
    connect(&document, &Document::viewChanged, this, &Presenter::refreshScene);
    connect(&sceneWork_, &BackgroundWorker::failed, this, [this](const QString& message) {
        sceneFailed_ = true;
        emit failed(message);
        emit stateChanged();
    });
}

void Presenter::setPick(Pick pick) {
    pick_ = std::move(pick);
    pendingPick_.reset();
    emit pickChanged();
}

void Presenter::setAnswer(const std::optional<Pick::Answer>& answer) {
    pick_.answer = answer;
    emit pickAnswered();
}

void Presenter::setLabels(std::shared_ptr<const evaluation::Evaluation> evaluation) {
    const bool isSame = evaluation && labelsFrom_ && evaluation->inputs == labelsFrom_->inputs &&
                        evaluation->here.classes.ofDetector == labelsFrom_->here.classes.ofDetector;
    labelsFrom_ = std::move(evaluation);
    if (!isSame) refreshScene();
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
    progress_.reset();
    ViewRequest view = document_.view();
    view.labelsFrom = labelsFrom_;
    sceneWork_.submit(
        [this, snapshot, report, view](const std::stop_token& stop) {
            return sceneBuilder_.build(*snapshot, view, stop, report);
        },
        [this](Scene scene) { show(std::move(scene)); });
    emit stateChanged();
}

void Presenter::show(Scene scene) {
    const Pane* subject = scene.subject();
    const auto isBox = [&](std::optional<Index> box) { return subject && subject->areaOf({box}); };
    if (scene.name != scene_->name) pick_ = {.pixel = pick_.pixel};
    if (pendingPick_) pick_ = *pendingPick_;
    if (document_.runner().isCurrent() && !sceneWork_.isBusy()) pendingPick_.reset();
    if (pick_.inDataset) {
        const auto* truth = subject ? subject->find<TruthLayer>() : nullptr;
        const TruthLayer::Mark* mark = truth ? truth->markOf(pick_) : nullptr;
        pick_ = mark ? truth->pickFor(*mark) : Pick{};
    } else {
        if (!isBox(pick_.box)) pick_ = {.pixel = pick_.pixel};
        std::erase_if(pick_.boxesThere, std::not_fn(isBox));
        if (!subject || !subject->areaOf({.pixel = pick_.pixel})) pick_.pixel.reset();
    }
    scene_ = std::make_shared<const Scene>(std::move(scene));
    sceneFailed_ = false;
    emit sceneChanged();
    emit stateChanged();
}

} // namespace loupe
