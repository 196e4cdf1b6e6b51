#pragma once

#include <QPen>

#include "ui/render/box_layer.h"

class QPainter;

namespace loupe {

QPen presencePen(Presence presence);

/// `toView` takes image pixels to the painter's coordinates, of which only `visible` shows.
void paintBoxes(QPainter& painter, const BoxLayer& layer, BoxStyle style, const QTransform& toView,
                const QRectF& visible);
/// The same boxes as their file describes them, where the step reads those numbers another way.
void paintFileReading(QPainter& painter, const BoxLayer& layer, BoxStyle style, Index picked,
                      const QTransform& toView, const QRectF& visible);
/// One box, and the one that removed it.
void paintPickedBox(QPainter& painter, const BoxLayer& layer, Index box, const QTransform& toView);

} // namespace loupe
