#pragma once

#include <QAbstractScrollArea>
#include <QCache>

#include "ui/charts/tile.h"
#include "ui/dataset/dataset_focus.h"

namespace loupe {

/// Shows a tile for each error in focus. Only those in sight are laid out or cropped, so their number costs
/// nothing.
class ContactSheet : public QAbstractScrollArea {
    Q_OBJECT

public:
    ContactSheet(Session& session, DatasetFocus& focus);

    Index count() const { return std::ssize(focus_.errors().places); }
    charts::Tile tileAt(Index place) const;
    /// Returns the tile's square, in the viewport.
    QRectF squareAt(Index place) const;
    bool isCropping() const { return background_.isBusy(); }

signals:
    void chosen(const loupe::charts::Tile& tile);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent*) override;
    void resizeEvent(QResizeEvent*) override { layOut(); }
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void layOut();
    double pitch() const;
    std::optional<Index> placeAt(QPointF point) const;
    void cropLater(std::vector<charts::Tile> tiles);

    DatasetFocus& focus_;
    std::optional<charts::Focus> shown_;
    Index columns_ = 1;
    double side_ = 100;
    std::optional<Index> current_;
    QCache<QString, QImage> crops_{600};
    /// These are the keys of the crops that the worker was last asked for.
    QStringList asked_;
    BackgroundWorker background_;
};

} // namespace loupe
