#include "ui/render/diagrams.h"

#include <QPainter>
#include <cmath>

#include "engine/op_api/op.h"
#include "ui/render/captions.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr double lineHeight = 20;
constexpr double bitHeight = 16;
constexpr Index bitsPerRow = 32;

/// Centred, in as many digits as fit.
void paintNumber(QPainter& painter, const QRectF& room, const std::string& exact,
                 const QString& prefix = {}) {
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

void paintBox(QPainter& painter, const QRectF& room, const QColor& fill, const QPen& outline) {
    painter.setBrush(fill);
    painter.setPen(outline);
    painter.drawRoundedRect(room, 3, 3);
}

// The window: a cell for each tap.

QSizeF cellSize(const WindowFacts& facts, double width) {
    const double across = std::min({width / static_cast<double>(facts.columns), 92.0,
                                    facts.rows > 7 ? 280.0 / static_cast<double>(facts.rows) : 92.0});
    const bool weighted = !facts.taps.front().weight.empty();
    return {across, std::min(across, weighted ? 48.0 : 30.0)};
}

double heightOf(const WindowFacts& facts, double width) {
    return cellSize(facts, width).height() * static_cast<double>(facts.rows) + lineHeight + 4;
}

void paintTap(QPainter& painter, const TapFact& tap, bool erodes, const QRectF& cell) {
    const bool competes = tap.state != TapState::Masked && tap.state != TapState::Outside;
    const bool won = tap.state == TapState::Won;
    const bool tied = tap.state == TapState::Tied;
    const QColor fill = won        ? theme::faded(theme::kept, 0.3)
                        : tied     ? theme::faded(theme::now().warning, 0.16)
                        : competes ? theme::now().raised
                                   : Qt::transparent;
    const QPen outline = won    ? QPen(theme::now().good, 2)
                         : tied ? QPen(theme::now().warning, 1, Qt::DashLine)
                                : QPen(Qt::NoPen);
    if (cell.width() < 8)
        return painter.fillRect(cell, won ? theme::kept : tied ? theme::now().warning : fill);
    paintBox(painter, cell.adjusted(1, 1, -1, -1), fill, outline);
    if (tap.state == TapState::Outside)
        painter.fillRect(cell.adjusted(1, 1, -1, -1), QBrush(theme::now().line, Qt::BDiagPattern));
    if (cell.width() < 22 || tap.state == TapState::Outside) return;

    painter.setFont(theme::mono(cell.width() < 40 ? 10 : 11));
    painter.setPen(competes ? theme::now().text : theme::faded(theme::now().muted, 0.6));
    if (tap.weight.empty() || cell.height() < 44)
        return paintNumber(painter, cell, competes ? tap.sum : tap.pixel);
    const QRectF third(cell.left() + 2, cell.top() + 3, cell.width() - 4, (cell.height() - 6) / 3);
    paintNumber(painter, third.translated(0, 2 * third.height()), tap.sum, "= ");
    painter.setPen(theme::now().muted);
    paintNumber(painter, third, tap.pixel);
    paintNumber(painter, third.translated(0, third.height()), tap.weight, erodes ? "− " : "+ ");
}

void paint(QPainter& painter, const WindowFacts& facts, const QRectF& area) {
    const QSizeF size = cellSize(facts, area.width());
    for (Index i = 0; i < std::ssize(facts.taps); ++i) {
        const Index row = i / facts.columns;
        const QPointF corner(static_cast<double>(i % facts.columns) * size.width(),
                             static_cast<double>(row) * size.height());
        paintTap(painter, facts.taps[i], facts.erodes, {area.topLeft() + corner, size});
    }
    const auto has = [&](TapState state) {
        return std::ranges::count(facts.taps, state, &TapFact::state) > 0;
    };
    TextLine legend(painter, {area.left(), area.bottom() - lineHeight, area.width(), lineHeight});
    if (has(TapState::Won)) legend.addKey("winner", QPen(theme::now().good, 2), Qt::NoBrush);
    if (has(TapState::Tied)) legend.addKey("tie", QPen(theme::now().warning, 1, Qt::DashLine), Qt::NoBrush);
    if (has(TapState::Outside))
        legend.addKey("outside", QPen(theme::now().line), QBrush(theme::now().muted, Qt::BDiagPattern));
}

// The cast: both bit patterns, then each framework's answer.

double heightOf(const BitPattern& bits) {
    const auto count = std::ssize(bits.sign) + std::ssize(bits.exponent) + std::ssize(bits.fraction);
    return lineHeight + static_cast<double>(divideUp(count, bitsPerRow)) * (bitHeight + 2) + 4;
}

bool frameworksDiffer(const CastFacts& facts) {
    return std::ranges::any_of(facts.frameworks,
                               [&](const auto& each) { return each.second != facts.after.value; });
}

double heightOf(const CastFacts& facts, double) {
    const bool hasFields = isFloat(facts.before.dtype) || isFloat(facts.after.dtype);
    const Index lines =
        (hasFields ? 1 : 0) + (frameworksDiffer(facts) ? divideUp(std::ssize(facts.frameworks), 2) : 0);
    return heightOf(facts.before) + heightOf(facts.after) + lineHeight * static_cast<double>(lines) + 4;
}

void paintBits(QPainter& painter, const BitPattern& bits, const QRectF& area) {
    TextLine(painter, {area.topLeft(), QSizeF(area.width(), lineHeight)})
        .add(qt(nameOf(bits.dtype)), theme::sans(12), theme::now().muted)
        .add(qt(bits.value), theme::mono(), theme::now().text);
    const double width = area.width() / bitsPerRow;
    painter.setFont(theme::mono(11));
    Index place = 0;
    for (const auto& [field, colour] : {std::pair{&bits.sign, theme::now().error},
                                        {&bits.exponent, theme::kept},
                                        {&bits.fraction, theme::candidate}}) {
        for (const char bit : *field) {
            const Index row = place / bitsPerRow;
            const QRectF cell(area.left() + static_cast<double>(place++ % bitsPerRow) * width,
                              area.top() + lineHeight + static_cast<double>(row) * (bitHeight + 2), width,
                              bitHeight);
            painter.fillRect(cell.adjusted(0, 0, -0.5, 0), theme::faded(colour, bit == '1' ? 0.5 : 0.15));
            painter.setPen(bit == '1' ? theme::now().text : theme::now().muted);
            painter.drawText(cell, Qt::AlignCenter, QString(bit));
        }
    }
}

void paint(QPainter& painter, const CastFacts& facts, QRectF area) {
    for (const BitPattern* bits : {&facts.before, &facts.after}) {
        paintBits(painter, *bits, area);
        area.setTop(area.top() + heightOf(*bits));
    }
    if (isFloat(facts.before.dtype) || isFloat(facts.after.dtype)) {
        TextLine(painter, {area.topLeft(), QSizeF(area.width(), lineHeight)})
            .addKey("sign", Qt::NoPen, theme::faded(theme::now().error, 0.6))
            .addKey("exponent", Qt::NoPen, theme::faded(theme::kept, 0.6))
            .addKey("fraction", Qt::NoPen, theme::faded(theme::candidate, 0.6));
        area.setTop(area.top() + lineHeight + 4);
    }
    for (Index i = 0; i < std::ssize(facts.frameworks) && frameworksDiffer(facts); ++i) {
        const auto& [framework, value] = facts.frameworks[i];
        const Index row = i / 2;
        const QRectF cell(area.left() + static_cast<double>(i % 2) * area.width() / 2,
                          area.top() + static_cast<double>(row) * lineHeight, area.width() / 2 - 4,
                          lineHeight);
        TextLine(painter, cell)
            .add(qt(frameworkTitle(framework)), theme::sans(12), theme::now().muted)
            .add(qt(value), theme::mono(),
                 value == facts.after.value ? theme::now().text : theme::now().warning);
    }
}

// The branches: the condition, with a line to the one that it took.

double heightOf(const BranchFacts&, double) {
    return 108;
}

void paintBranch(QPainter& painter, const QRectF& room, const QString& title, const Link& link, bool lit) {
    paintBox(painter, room, lit ? theme::faded(theme::kept, 0.2) : theme::now().raised,
             lit ? QPen(theme::now().good, 2) : QPen(theme::now().line));
    const QRectF half(room.left(), room.top() + 3, room.width(), room.height() / 2 - 3);
    painter.setFont(theme::sans(11));
    painter.setPen(theme::now().muted);
    painter.drawText(half, Qt::AlignCenter, title);
    painter.setFont(theme::mono());
    painter.setPen(theme::now().text);
    paintNumber(painter, half.translated(0, half.height()), link.value);
}

void paint(QPainter& painter, const BranchFacts& facts, const QRectF& area) {
    const QSizeF size(area.width() / 2 - 8, 42);
    const QRectF condition({area.center().x() - size.width() / 2, area.top() + 1}, size);
    const QRectF x({area.left() + 1, area.bottom() - size.height() - 1}, size);
    const QRectF y({area.right() - size.width() - 1, x.top()}, size);
    for (const bool isX : {true, false}) {
        const bool taken = isX == facts.tookX;
        const QRectF& branch = isX ? x : y;
        painter.setPen(taken ? QPen(theme::now().good, 2) : QPen(theme::now().muted, 1, Qt::DotLine));
        painter.drawLine(QPointF(condition.center().x(), condition.bottom()),
                         QPointF(branch.center().x(), branch.top()));
        paintBranch(painter, branch, QString(isX ? "x" : "y") + (taken ? ", taken" : ", not taken"),
                    isX ? facts.x : facts.y, taken);
    }
    paintBranch(painter, condition, "condition", facts.condition, false);
}

// The slopes: the result on either side of the element, against the line that the gradient predicts.

double heightOf(const GradientFacts& facts, double) {
    return facts.slopes && std::isfinite(facts.slopes->left + facts.slopes->right + facts.slopes->gradient)
               ? 104
               : 0;
}

void paint(QPainter& painter, const GradientFacts& facts, const QRectF& area) {
    const GradientFacts::Slopes& slopes = facts.slopes.value();
    const QRectF plot = area.adjusted(0, 0, 0, -lineHeight - 4);
    paintBox(painter, plot, theme::now().well, Qt::NoPen);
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
    TextLine(painter, {area.left(), area.bottom() - lineHeight, area.width(), lineHeight})
        .addKey("finite differences", Qt::NoPen, theme::candidate)
        .addKey("gradient", predicted, Qt::NoBrush);
}

double heightOf(const auto&, double) {
    return 0;
}

void paint(QPainter&, const auto&, const QRectF&) {}

} // namespace

int diagramHeight(const Explanation& explanation, int width) {
    return static_cast<int>(
        std::ceil(std::visit([&](const auto& facts) { return heightOf(facts, width); }, explanation.facts)));
}

void paintDiagram(QPainter& painter, const Explanation& explanation, const QRectF& area) {
    if (diagramHeight(explanation, static_cast<int>(area.width())) == 0) return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    std::visit([&](const auto& facts) { paint(painter, facts, area); }, explanation.facts);
    painter.restore();
}

} // namespace loupe
