#include "ui/ops/tap_arrow_layer.h"

#include <cmath>

namespace loupe {

void TapArrowLayer::paint(const PaintContext& context) const {
    constexpr double smallestPixelWithArrows = 14;
    QPainter& painter = context.painter;
    const QTransform& toView = context.toView;
    const Picture& winners = *context.pane.picture();
    const double side = toView.m11();
    if (side < smallestPixelWithArrows) return;
    painter.setRenderHint(QPainter::Antialiasing);
    const QPen stroke(QColor(0x14, 0x16, 0x1a), std::max(1.0, side / 22), Qt::SolidLine, Qt::RoundCap);
    const QRect part = toView.inverted().mapRect(context.frame).toAlignedRect();
    for (int y = part.top(); y <= part.bottom(); ++y) {
        for (int x = part.left(); x <= part.right(); ++x) {
            if (!winners.plane.contains({x, y})) continue;
            const Index index = winners.plane.indexAt(y, x);
            const std::int32_t winner = winners.tensor.values<std::int32_t>()[index];
            if (winner < 0) continue;
            const QPointF centre = toView.map(QPointF(x + 0.5, y + 0.5));
            const QPointF offset = offsets_[winner];
            painter.setPen(stroke);
            painter.setBrush(stroke.color());
            if (offset.isNull()) {
                painter.drawEllipse(centre, side / 14, side / 14);
            } else {
                const QPointF along = offset / std::hypot(offset.x(), offset.y()) * side * 0.3;
                const QPointF across(-along.y() / 2, along.x() / 2);
                painter.drawLine(centre - along, centre + along);
                painter.drawPolyline(QPolygonF(
                    {centre + along * 0.3 + across, centre + along, centre + along * 0.3 - across}));
            }
            if (ties_.values<std::int32_t>()[index] < 2) continue;
            // A folded corner marks a tie.
            const QPointF corner = toView.map(QPointF(x + 1, y));
            painter.setPen(Qt::NoPen);
            painter.drawPolygon(
                QPolygonF({corner, corner + QPointF(-side / 4, 0), corner + QPointF(0, side / 4)}));
        }
    }
}

} // namespace loupe
