#include "ui/ops/diagram_parts.h"

#include "ui/common/text.h"

namespace loupe {

void paintNumber(QPainter& painter, const QRectF& room, const std::string& exact, const QString& prefix) {
    const QFontMetricsF metrics(painter.font());
    QString text = prefix + qt(exact);
    bool isNumber = false;
    const double value = qt(exact).toDouble(&isNumber);
    for (int digits = 6; isNumber && digits > 1 && metrics.horizontalAdvance(text) > room.width() - 2;
         --digits) {
        text = prefix + QString::number(value, 'g', digits);
    }
    painter.drawText(room, Qt::AlignCenter, metrics.elidedText(text, Qt::ElideRight, room.width() - 2));
}

void paintCell(QPainter& painter, const QRectF& room, const QColor& fill, const QPen& outline) {
    painter.setBrush(fill);
    painter.setPen(outline);
    painter.drawRoundedRect(room, 3, 3);
}

} // namespace loupe
