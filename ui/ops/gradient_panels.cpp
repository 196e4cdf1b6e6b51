#include <cmath>

#include "engine/ops/gradient/facts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/ops/diagram_parts.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

using ops::gradient::GradientFacts;

double slopesHeight(const GradientFacts& facts, double) {
    return facts.slopes && std::isfinite(facts.slopes->left + facts.slopes->right + facts.slopes->gradient)
               ? 104
               : 0;
}

/// Plots the result on either side of the element, against the line that the gradient predicts.
void paintSlopes(QPainter& painter, const GradientFacts& facts, const QRectF& area) {
    const GradientFacts::Slopes& slopes = facts.slopes.value();
    const QRectF plot = area.adjusted(0, 0, 0, -diagramLineHeight - 4);
    paintCell(painter, plot, theme::now().well, Qt::NoPen);
    const double steepest =
        std::max({std::fabs(slopes.left), std::fabs(slopes.right), std::fabs(slopes.gradient), 1e-300});
    const auto along = [&](double side, double slope) {
        return plot.center() +
               side * QPointF(plot.width() / 2 - 10, -slope / steepest * (plot.height() / 2 - 8));
    };
    const QPen measured(theme::candidate, 3);
    const QPen predicted(theme::now().warning, 1.5, Qt::DashLine);
    painter.setPen(measured);
    painter.drawPolyline(QPolygonF({along(-1, slopes.left), plot.center(), along(1, slopes.right)}));
    painter.setPen(predicted);
    painter.drawLine(along(-1, slopes.gradient), along(1, slopes.gradient));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::now().text);
    painter.drawEllipse(plot.center(), 3, 3);
    TextLine(painter, {area.left(), area.bottom() - diagramLineHeight, area.width(), diagramLineHeight})
        .addKey("finite differences", Qt::NoPen, theme::candidate)
        .addKey("gradient", predicted, Qt::NoBrush);
}

} // namespace

OpPanels gradientPanels() {
    return {.diagram = diagramOf(slopesHeight, paintSlopes)};
}

} // namespace loupe
