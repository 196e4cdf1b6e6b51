#pragma once

#include <QPen>

#include "ui/render/placed_boxes.h"

class QPainter;

namespace loupe {

QPen presencePen(Presence presence);

/// `toView` takes image pixels to the painter's coordinates, of which only `visible` shows.
void paintBoxes(QPainter& painter, const PlacedBoxes& placed, BoxStyle style, const QTransform& toView,
                const QRectF& visible);
/// Paints their labels, which go on top of every outline. The picked box and its suppressor are named.
void paintBoxTags(QPainter& painter, const PlacedBoxes& placed, BoxStyle style, std::optional<Index> picked,
                  const QTransform& toView, const QRectF& visible);
QPen pickedPen(const PlacedBoxes& placed, Index box);
/// Paints the boxes as their file describes them, where the step reads those numbers another way.
void paintFileReading(QPainter& painter, const PlacedBoxes& placed, BoxStyle style,
                      std::optional<Index> picked, const QTransform& toView, const QRectF& visible);
/// Paints one box, and the one that removed it.
void paintPickedBox(QPainter& painter, const PlacedBoxes& placed, Index box, const QTransform& toView);

/// Paints a line around an area of the view, which stands out on any picture.
void paintOutline(QPainter& painter, const QRectF& area, QColor colour, Qt::PenStyle line);

} // namespace loupe
