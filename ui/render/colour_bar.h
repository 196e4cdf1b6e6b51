#pragma once

#include <QRectF>

#include "ui/render/picture.h"

class QPainter;

// A colour bar shows a picture's histogram over its colours, with a handle at each end of the range.
namespace loupe {

inline constexpr double colourBarHeight = 34;

/// Says where the bar lies in a footer, and which value is where.
struct ColourBar {
    ColourBar(const Picture& picture, const QRectF& footer);

    double valueAt(double x) const;
    double placeOf(double value) const;

    QRectF area;
    std::pair<double, double> span;
};

void paintColourBar(QPainter& painter, const Picture& picture, const QRectF& footer);

inline constexpr double printedBarHeight = 27;
/// Paints only the range in use, with ticks in place of handles.
void paintPrintedColourBar(QPainter& painter, const Picture& picture, const QRectF& area);

} // namespace loupe
