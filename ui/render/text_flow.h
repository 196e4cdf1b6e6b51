#pragma once

#include <QFont>
#include <QPen>
#include <optional>
#include <vector>

class QPainter;

namespace loupe {

/// Holds runs of text and legend keys that wrap to a width. Print has no tooltips, so nothing is ever cut
/// short.
class TextFlow {
public:
    explicit TextFlow(double width, double lineHeight = 17) : width_(width), lineHeight_(lineHeight) {}

    static double widthOf(const QString& text, const QFont& font);

    TextFlow& add(const QString& text, const QFont& font, QColor colour, double gap = 6);
    TextFlow& addKey(const QString& text, const QPen& outline, const QBrush& fill);
    /// Starts a new line unless this much of the present one is left.
    TextFlow& reserve(double width);
    TextFlow& endLine() { return reserve(width_); }

    int lines() const { return pieces_.empty() ? 0 : pieces_.back().line + 1; }
    double lineHeight() const { return lineHeight_; }
    double height() const { return lines() * lineHeight_; }

    void paint(QPainter& painter, QPointF corner) const { paintLines(painter, corner, 0, lines()); }
    /// Line `first` goes at the corner.
    void paintLines(QPainter& painter, QPointF corner, int first, int end) const;

private:
    struct Piece {
        int line = 0;
        double left = 0;
        QString text;
        QFont font;
        QPen pen;
        /// Only a key's swatch has a fill.
        std::optional<QBrush> fill;
    };

    double width_;
    double lineHeight_;
    int line_ = 0;
    double left_ = 0;
    std::vector<Piece> pieces_;
};

} // namespace loupe
