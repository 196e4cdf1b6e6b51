#pragma once

#include "ui/render/scene.h"

// This one renderer paints the screen and the files.
namespace loupe {

QRectF centred(QSizeF size, QPointF centre);

struct PaneGeometry {
    QRectF header;
    /// The part of the picture that shows lies here.
    QRectF frame;
    QRectF footer;
    /// This maps the pane's own pixels to the painter's coordinates.
    QTransform toView;
};

std::vector<PaneGeometry> layOut(const Scene& scene, const Camera& camera, const QRectF& area);

std::vector<LegendSwitch> paintScene(QPainter& painter, const Scene& scene, const Camera& camera,
                                     const Pick& pick, const QRectF& area);

/// Paints the layers alone, for thumbnails and crops. The part `window` of the pane fills `frame`.
void paintContents(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                   const Pick& pick = {});

/// Returns the part of a pane that a crop in fractions names. A pane with a zoom of its own shows whole.
QRectF croppedExtent(const Pane& pane, const QRectF& crop);

/// Returns the picture within `size` points, at two pixels to a point, or a null image if the pane has none.
QImage thumbnailOf(const Pane& pane, QSize size, const QRectF& crop = {0, 0, 1, 1});

/// Returns the same pixel in another pane, which may have another size.
std::optional<QPoint> correspondingPixel(const Pane& from, QPoint pixel, const Pane& to);

} // namespace loupe
