#pragma once

#include "ui/render/scene.h"

// The one renderer, for the screen and for files.
namespace loupe {

struct PaneGeometry {
    QRectF header;
    /// The part of the picture that shows.
    QRectF frame;
    QRectF footer;
    /// From the pane's own pixels to the painter's coordinates.
    QTransform toView;
};

std::vector<PaneGeometry> layOut(const Scene& scene, const Camera& camera, const QRectF& area);

void paintScene(QPainter& painter, const Scene& scene, const Camera& camera, const Pick& pick,
                const QRectF& area);

/// The picture alone, for thumbnails and crops. The part `window` of it fills `frame`.
void paintContents(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                   const Pick& pick = {});

/// The part of a pane that a crop in fractions names. A pane with a zoom of its own shows whole.
QRectF croppedExtent(const Pane& pane, const QRectF& crop);

/// The picture within `size` points, at two pixels to a point. Null if the pane has none.
QImage thumbnailOf(const Pane& pane, QSize size, const QRectF& crop = {0, 0, 1, 1});

/// The same pixel of the scene's subject in another pane, which may have another size.
std::optional<QPoint> correspondingPixel(const Pane& from, QPoint pixel, const Pane& to);

} // namespace loupe
