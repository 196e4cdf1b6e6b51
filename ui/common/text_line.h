#pragma once

#include <QPainter>

namespace loupe {

/// Paints runs of text in different styles along one line, and cuts them short where the room ends.
class TextLine {
public:
    TextLine(QPainter& painter, const QRectF& room) : painter_(painter), room_(room) {}

    TextLine& add(const QString& text, const QFont& font, QColor colour, double gap = 6);
    /// Adds a legend's entry, unless it would not fit whole.
    TextLine& addKey(const QString& text, const QPen& outline, const QBrush& fill);
    /// Adds an entry that a click hides or shows, and returns its area, which is null if it did not fit.
    QRectF addSwitch(const QString& text, const QPen& outline, bool isOn);
    bool hasRoomForKey(const QString& text) const;
    void moveTop(double y) { room_.moveTop(y); }

private:
    QPainter& painter_;
    QRectF room_;
};

} // namespace loupe
