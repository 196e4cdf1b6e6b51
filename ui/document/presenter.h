#pragma once

#include "ui/document/document.h"
#include "ui/scene/held_pick.h"
#include "ui/scene/scene_builder.h"

namespace loupe {

/// Keeps the scene in step with a document, and holds what the user has picked.
class Presenter : public QObject {
    Q_OBJECT

public:
    explicit Presenter(Document& document);

    /// Returns the last scene that was finished, which is never null.
    const std::shared_ptr<const Scene>& scene() const { return scene_; }
    /// Returns whether the scene is of the experiment and the view as they are now.
    bool isCurrent() const { return document_.runner().isCurrent() && !sceneWork_.isBusy() && !sceneFailed_; }
    bool isDrawing() const { return sceneWork_.isBusy(); }
    /// Returns how much of a comparison is done, while one runs.
    std::optional<double> progress() const { return progress_; }
    void cancel();
    /// Returns whether drawing was cancelled or has failed.
    bool isStopped() const { return sceneFailed_ && !isDrawing(); }

    const Pick& pick() const { return pick_; }
    void setPick(Pick pick);
    void setAnswer(const std::optional<Pick::Answer>& answer);
    /// Sets a pick in a view that has been asked for and is not there yet.
    void setPendingPick(Pick pick) { pendingPick_ = std::move(pick); }
    /// A photo of this evaluation is drawn with its labels. It may be null.
    void setLabels(std::shared_ptr<const evaluation::Evaluation> evaluation);

signals:
    void sceneChanged();
    void stateChanged();

    void pickChanged();
    void pickAnswered();
    void failed(const QString& message);

private:
    void refreshScene();

    void show(Scene scene);

    Document& document_;
    std::shared_ptr<const Scene> scene_ = std::make_shared<const Scene>();
    bool sceneFailed_ = false;
    std::optional<double> progress_;
    Pick pick_;
    std::optional<Pick> pendingPick_;
    /// The pick waits here while a view that may not show it is visited.
    std::optional<HeldPick> parkedPick_;
    std::shared_ptr<const evaluation::Evaluation> labelsFrom_;
    SceneBuilder sceneBuilder_;
    BackgroundWorker sceneWork_{document_.session()};
};

} // namespace loupe
