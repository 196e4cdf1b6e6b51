#include "ui/common/text_line.h"

#include <cmath>

#include "ui/common/theme.h"

namespace loupe {

TextLine& TextLine::add(const QString& text, const QFont& font, QColor colour, double gap) {
    if (text.isEmpty() || room_.width() <= 0) return *this;
    const QFontMetricsF metrics(font);
    const QString shown = metrics.elidedText(QString(text).replace('\n', ' '), Qt::ElideRight, room_.width());
    painter_.setFont(font);
    painter_.setPen(colour);
    // All fonts share one baseline.
    painter_.drawText(QPointF(room_.left(), std::round(room_.center().y() + 4.5)), shown);
    room_.setLeft(room_.left() + metrics.horizontalAdvance(shown) + gap);
    return *this;
}

bool TextLine::hasRoomForKey(const QString& text) const {
    return QFontMetricsF(theme::sans(12)).horizontalAdvance(text) + 18 <= room_.width();
}

TextLine& TextLine::addKey(const QString& text, const QPen& outline, const QBrush& fill) {
    if (!hasRoomForKey(text)) return *this;
    painter_.setPen(outline);
    painter_.setBrush(fill);
    painter_.drawRect(QRectF(room_.left(), room_.center().y() - 5, 11, 9).toRect());
    room_.setLeft(room_.left() + 17);
    return add(text, theme::sans(12), theme::now().text, 14);
}

QRectF TextLine::addSwitch(const QString& text, const QPen& outline, bool isOn) {
    QRectF area = room_;
    painter_.save();
    if (!isOn) painter_.setOpacity(0.45);
    addKey(text, outline, Qt::NoBrush);
    painter_.restore();
    area.setRight(room_.left());
    return area;
}

} // namespace loupe
