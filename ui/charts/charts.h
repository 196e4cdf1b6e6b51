#pragma once

#include <QPainter>

#include "ui/charts/focus.h"

// These paint an evaluation in the theme's colours, for the window and the report alike.
namespace loupe::charts {

/// A spot is a part of a chart that has something to say, and may be clicked.
struct Spot {
    QRectF area;
    QString tip;
    std::optional<Focus> focus;
};
using Spots = std::vector<Spot>;

/// A chart paints itself in `room`, marks the focus if there is one, and returns its spots.
using Chart = Spots(QPainter& painter, const QRectF& room, const Evaluation& evaluation,
                    const std::optional<Focus>& focus);

inline constexpr double chartHeight = 252;

Chart paintCauses, paintCurves, paintConfusion, paintSweep;

/// Paints one line of text, cut short to fit.
void paintText(QPainter& painter, const QRectF& room, const QString& text, const QFont& font, QColor colour,
               Qt::Alignment side = Qt::AlignLeft);
/// Paints a chart's title with a quieter remark after it, and returns the room beneath.
QRectF paintTitle(QPainter& painter, const QRectF& room, const QString& title, const QString& remark = {});

} // namespace loupe::charts
