#include "ui/document/presenter.h"

#include "engine/evaluation/evaluation.h"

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
    if (const auto boxes = scene_->boxes(); boxes && boxes->has(pick_.box))
        pick_.numbers = boxes->numbersOf(*pick_.box);
    pendingPick_.reset();
    parkedPick_.reset();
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
    const HeldPick held(*scene_, pick_);
    if (showsSubject(scene_->kind) && !showsSubject(scene.kind)) parkedPick_ = held;
    pick_ = pendingPick_ ? fittedTo(scene, *pendingPick_) : parkedPick_.value_or(held).carriedTo(scene);
    if (showsSubject(scene.kind) || pendingPick_) parkedPick_.reset();
    if (document_.runner().isCurrent() && !sceneWork_.isBusy()) pendingPick_.reset();
    scene_ = std::make_shared<const Scene>(std::move(scene));
    sceneFailed_ = false;
    emit sceneChanged();
    emit stateChanged();
}

} // namespace loupe
