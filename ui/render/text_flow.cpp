#include "ui/render/text_flow.h"

#include <QPainter>
#include <QTextLayout>

#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr double swatchRoom = 16;

/// Hinted text is spaced for one size on one screen.
QFont scalable(QFont font) {
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

} // namespace

double TextFlow::widthOf(const QString& text, const QFont& font) {
    return QFontMetricsF(scalable(font)).horizontalAdvance(text);
}

TextFlow& TextFlow::reserve(double width) {
    if (left_ > 0 && left_ + width > width_) {
        ++line_;
        left_ = 0;
    }
    return *this;
}

TextFlow& TextFlow::add(const QString& text, const QFont& font, QColor colour, double gap) {
    if (text.isEmpty()) return *this;
    const QString shown = legible(text).replace('\n', QChar::LineSeparator);
    reserve(widthOf(shown.section(' ', 0, 0), font));
    QTextLayout layout(shown, scalable(font));
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
        if (line.lineNumber() > 0) {
            ++line_;
            left_ = 0;
        }
        line.setLineWidth(width_ - left_);
        QString part = shown.mid(line.textStart(), line.textLength());
        while (!part.isEmpty() && part.back().isSpace()) part.chop(1);
        pieces_.push_back({line_, left_, part, layout.font(), colour});
        left_ += line.naturalTextWidth() + gap;
    }
    layout.endLayout();
    return *this;
}

TextFlow& TextFlow::addKey(const QString& text, const QPen& outline, const QBrush& fill) {
    reserve(swatchRoom + widthOf(text, theme::sans(12)));
    pieces_.push_back({.line = line_, .left = left_, .pen = outline, .fill = fill});
    left_ += swatchRoom;
    return add(text, theme::sans(12), theme::now().text, 14);
}

void TextFlow::paintLines(QPainter& painter, QPointF corner, int first, int end) const {
    for (const Piece& piece : pieces_) {
        if (piece.line < first || piece.line >= end) continue;
        const QPointF baseline = corner + QPointF(piece.left, (piece.line - first + 0.74) * lineHeight_);
        painter.setPen(piece.pen);
        if (piece.fill) {
            painter.setBrush(*piece.fill);
            painter.drawRect(QRectF(baseline + QPointF(0.5, -9), QSizeF(10, 9)));
        } else {
            painter.setFont(piece.font);
            painter.drawText(baseline, piece.text);
        }
    }
}

} // namespace loupe
