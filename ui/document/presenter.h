#pragma once

#include "ui/document/document.h"

namespace loupe {

/// Keeps the scene and the thumbnails in step with a document, and holds what the user has picked.
class Presenter : public QObject {
    Q_OBJECT

public:
    static constexpr QSize thumbnailSize{56, 48};

    explicit Presenter(Document& document);

    /// Never null. While work runs this is the last one finished.
    const std::shared_ptr<const Scene>& scene() const { return scene_; }
    /// Whether the scene is of the experiment and the view as they are now.
    bool isCurrent() const { return document_.runner().isCurrent() && !sceneWork_.isBusy() && !sceneFailed_; }
    bool isDrawing() const { return sceneWork_.isBusy(); }
    /// Of a comparison, or -1.
    double progress() const { return progress_; }
    void cancel();
    /// After that, or after it failed.
    bool isStopped() const { return sceneFailed_ && !isDrawing(); }
    QImage thumbnail(const std::string& name) const;

    const Pick& pick() const { return pick_; }
    void setPick(Pick pick);
    /// For a pick in a view that has been asked for and is not there yet.
    void setPickToCome(Pick pick) { pickToCome_ = std::move(pick); }

signals:
    void sceneChanged();
    void stateChanged();
    void thumbnailsChanged();
    void pickChanged();
    void failed(const QString& message);

private:
    struct Thumbnail {
        std::string key;
        QImage image;
    };
    using Thumbnails = std::map<std::string, Thumbnail>;

    void refreshScene();
    void refreshThumbnails();
    void show(Scene scene);

    Document& document_;
    std::shared_ptr<const Scene> scene_ = std::make_shared<const Scene>();
    bool sceneFailed_ = false;
    double progress_ = -1;
    Pick pick_;
    std::optional<Pick> pickToCome_;
    Thumbnails thumbnails_;
    /// Thumbnails wait for a pause in a drag, so as not to slow its pictures.
    QTimer thumbnailDelay_;
    SceneBuilder sceneBuilder_;
    SceneBuilder thumbnailBuilder_{512};
    Background sceneWork_;
    Background thumbnailWork_;
};

} // namespace loupe
