#pragma once

#include <QFont>
#include <QPen>

#include "ui/render/scene.h"

// The words around a picture.
namespace loupe {

/// Runs of text in different styles along one line, cut short where the room ends.
class TextLine {
public:
    TextLine(QPainter& painter, const QRectF& room) : painter_(painter), room_(room) {}

    TextLine& add(const QString& text, const QFont& font, QColor colour, double gap = 6);
    /// A legend's entry. Left out if it does not fit whole.
    TextLine& addKey(const QString& text, const QPen& outline, const QBrush& fill);
    bool hasRoomForKey(const QString& text) const;

private:
    QPainter& painter_;
    QRectF room_;
};

/// "3 NaN" and so on, for each kind of value that is there and is not finite.
std::vector<LegendKey> nonFiniteKeys(const Statistics& statistics);
/// How many boxes of a comparison are so, on whichever side of a wipe shows them.
Index presenceCount(const Pane& pane, Presence presence);

void paintHeader(QPainter& painter, const Pane& pane, const QRectF& room);
/// The colour bar with its statistics, or the legend of the boxes.
void paintFooter(QPainter& painter, const Pane& pane, const QRectF& room);
void paintMessage(QPainter& painter, const Pane& pane, const QRectF& room);

} // namespace loupe
