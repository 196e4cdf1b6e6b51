#pragma once

#include <QWidget>

#include "ui/render/renderer.h"

namespace loupe {

/// Paints a finished scene. The wheel zooms, a drag pans and a click picks, in all panes at once.
class Canvas : public QWidget {
    Q_OBJECT

public:
    Canvas();

    void setScene(std::shared_ptr<const Scene> scene);
    const Scene& scene() const { return *scene_; }
    void setPick(Pick pick);
    /// Dims the picture under this label. Empty for a picture that is current.
    void setStaleMark(const QString& label);
    const QString& staleMark() const { return staleMark_; }

    const Camera& camera() const { return camera_; }
    void fit();
    void showActualSize();
    void zoomBy(double factor);
    std::vector<PaneGeometry> places() const { return layOut(*scene_, camera_, rect()); }

signals:
    void picked(const loupe::Pick& pick);
    void rangeDragged(const loupe::Reference& tensor, double lowest, double highest);
    /// The place and the values under the cursor; empty when it is over no picture.
    void readoutChanged(const QString& readout);

protected:
    void paintEvent(QPaintEvent*) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent*) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent*) override;

private:
    struct Spot {
        const Pane* pane;
        PaneGeometry place;
        /// In the pane's own pixels.
        QPointF point;

        QPoint pixel() const;
    };

    /// One end of a pane's colour range.
    struct Handle {
        std::size_t pane;
        bool isHigh;
    };

    std::optional<Handle> handleAt(QPointF position) const;
    void dragHandle(QPointF position);
    void setFlipped(bool flipped);
    std::optional<Spot> spotAt(QPointF position) const;
    /// The pane under `position` if it shares the camera, or else the first that does.
    std::optional<Spot> anchorAt(QPointF position) const;
    /// Moves the camera so that the anchor's point lies at `position`.
    void hold(const Spot& anchor, QPointF position, double zoom);
    void zoomAbout(std::optional<QPointF> position, double factor);
    void pickAt(QPointF position);
    void updateReadout();

    std::shared_ptr<const Scene> scene_ = std::make_shared<const Scene>();
    Camera camera_;
    Pick pick_;
    QString staleMark_;
    std::optional<QPointF> cursor_;
    std::optional<QPointF> dragFrom_;
    bool panning_ = false;
    std::optional<Handle> handle_;
    /// The two panes have changed places, so that the eye catches what differs.
    bool flipped_ = false;
};

} // namespace loupe
