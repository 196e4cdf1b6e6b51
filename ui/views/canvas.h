#pragma once

#include <QWidget>

#include "ui/common/background_worker.h"
#include "ui/render/renderer.h"
#include "ui/views/canvas_tool.h"

namespace loupe {

/// Paints a finished scene. The wheel zooms, a drag pans and a click picks, in all panes at once.
class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(Session& session);

    void setScene(std::shared_ptr<const Scene> scene);
    const Scene& scene() const { return *scene_; }
    void setPick(Pick pick);
    /// Dims the picture under this label, or stops dimming it if the label is empty.
    void setStaleMark(const QString& label);
    const QString& staleMark() const { return staleMark_; }

    /// Gives the left button to a tool, or takes it back if that tool has it.
    void offerTool(CanvasTool* tool, bool on);

    const Camera& camera() const { return camera_; }
    /// The camera holds when the next scene comes, whatever that shows.
    void setCamera(const Camera& camera, const std::string& forScene);
    /// Returns the part of the subject that shows, as fractions of its extent.
    QRectF crop() const;
    bool isLoadingTiles() const { return tileWork_.isBusy(); }
    void fit();
    void showActualSize();
    void zoomBy(double factor);
    /// Returns the legend's entries as they were last painted.
    const std::vector<LegendSwitch>& switches() const { return switches_; }
    std::vector<PaneGeometry> places() const { return layOut(*scene_, camera_, rect()); }

signals:
    void picked(const loupe::Pick& pick);
    /// Is emitted for a click on a pane that is not a picture of the same place as the subject.
    void paneChosen(const loupe::Reference& source, QPoint pixel);
    void legendClicked(const loupe::BoxFilterState& filter);
    void wipeDragged(double at);
    void rangeDragged(const loupe::Reference& tensor, double lowest, double highest);
    /// Gives the place and the values under the cursor, or an empty text when it is over no picture.
    void readoutChanged(const QString& readout);

protected:
    bool event(QEvent* event) override;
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
        /// The point is in the pane's own pixels.
        QPointF point;

        QPoint pixel() const;
        CanvasTool::Pointer pointer() const { return {*pane, point, 1 / place.toView.m11()}; }
    };

    /// A handle is one end of a pane's colour range.
    struct Handle {
        std::size_t pane;
        bool isHigh;
    };

    std::optional<Handle> handleAt(QPointF position) const;
    void dragHandle(QPointF position);
    const LegendSwitch* switchAt(QPointF position) const;
    bool isOnWipe(QPointF position) const;
    void setFlipped(bool flipped);
    std::optional<Spot> spotAt(QPointF position) const;
    /// Returns the pane under `position` if it shares the camera, or else the first that does.
    std::optional<Spot> anchorAt(std::optional<QPointF> position = std::nullopt) const;
    /// Moves the camera so that the anchor's point lies at `position`.
    void hold(const Spot& anchor, QPointF position, double zoom);
    void zoomAbout(std::optional<QPointF> position, double factor);
    void pickAt(QPointF position);
    void movePick(QPoint direction);
    void bringIntoView(const Pick& pick);
    void loadTiles();
    void updateReadout();

    std::shared_ptr<const Scene> scene_ = std::make_shared<const Scene>();
    Camera camera_;
    Pick pick_;
    std::vector<LegendSwitch> switches_;
    QString staleMark_;
    std::optional<QPointF> cursor_;
    std::optional<QPointF> dragFrom_;
    bool dragging_ = false;
    std::optional<Handle> handle_;
    bool wiping_ = false;
    /// The two panes have changed places, so that the eye catches what differs.
    bool flipped_ = false;
    std::string cameraFor_;

    CanvasTool* tool_ = nullptr;
    /// The tool's drag began here. Its scene is held, since each edit brings another.
    std::optional<Spot> toolSpot_;
    std::shared_ptr<const Scene> toolScene_;
    BackgroundWorker tileWork_;
};

} // namespace loupe
