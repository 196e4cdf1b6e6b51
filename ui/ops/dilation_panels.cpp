#include <cmath>
#include <numbers>

#include "engine/ops/morphology/facts.h"
#include "engine/ops/morphology/windows.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/ops/code_map.h"
#include "ui/ops/diagram_parts.h"
#include "ui/ops/tap_arrow_layer.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

using ops::morphology::TapFact;
using ops::morphology::TapState;
using ops::morphology::WindowFacts;

QSizeF cellSize(const WindowFacts& facts, double width) {
    const double across = std::min({width / static_cast<double>(facts.columns), 92.0,
                                    facts.rows > 7 ? 280.0 / static_cast<double>(facts.rows) : 92.0});
    const bool weighted = !facts.taps.front().weight.empty();
    return {across, std::min(across, weighted ? 48.0 : 30.0)};
}

double windowHeight(const WindowFacts& facts, double width) {
    return cellSize(facts, width).height() * static_cast<double>(facts.rows) + diagramLineHeight + 4;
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
    paintCell(painter, cell.adjusted(1, 1, -1, -1), fill, outline);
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

void paintWindow(QPainter& painter, const WindowFacts& facts, const QRectF& area) {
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
    TextLine legend(painter,
                    {area.left(), area.bottom() - diagramLineHeight, area.width(), diagramLineHeight});
    if (has(TapState::Won)) legend.addKey("winner", QPen(theme::now().good, 2), Qt::NoBrush);
    if (has(TapState::Tied)) legend.addKey("tie", QPen(theme::now().warning, 1, Qt::DashLine), Qt::NoBrush);
    if (has(TapState::Outside))
        legend.addKey("outside", QPen(theme::now().line), QBrush(theme::now().muted, Qt::BDiagPattern));
}

/// The hue shows the direction, and the saturation the distance.
QColor colourOfDirection(QPointF offset, double reach) {
    const double turn = std::atan2(offset.y(), offset.x()) / (2 * std::numbers::pi);
    const double distance = reach > 0 ? std::min(1.0, std::hypot(offset.x(), offset.y()) / reach) : 0;
    return QColor::fromHsvF(static_cast<float>(turn - std::floor(turn)), static_cast<float>(0.7 * distance),
                            0.9F);
}

std::vector<Pane> winnerPanes(PaneBuilder& builder, const Step& step) {
    const Tensor& ties = *builder.result.find({step.name, "ties"});
    InputSpecs specs;
    for (const auto& [port, source] : step.inputs) specs[port] = builder.result.find(source)->spec();
    const WindowGeometry g = ops::morphology::geometryOf(attributesOf(step), specs);
    const auto fromCentre = [](const WindowAxis& axis, Index tap) {
        return (static_cast<double>(tap * axis.dilation) - static_cast<double>(axis.span() - 1) / 2) /
               static_cast<double>(axis.stride);
    };
    std::vector<QPointF> offsets;
    for (Index winner = 0; winner < g.taps(); ++winner) {
        const Index tap = g.reorder(winner);
        offsets.emplace_back(fromCentre(g.columns, tap % g.columns.taps),
                             fromCentre(g.rows, tap / g.columns.taps));
    }
    const double reach = std::max(-fromCentre(g.columns, 0), -fromCentre(g.rows, 0));
    const Index tied =
        std::ranges::count_if(ties.values<std::int32_t>(), [](std::int32_t count) { return count > 1; });
    CodeMap map{.output = "winner",
                .subtitle = "where the winner lies; " + qt(grouped(tied)) + " ties",
                .colours = {-1, {qRgb(0, 0, 0)}}};
    for (const QPointF offset : offsets)
        map.colours.colours.push_back(colourOfDirection(offset, reach).rgb());
    for (const auto& [label, direction] : {std::pair{"centre", QPointF(0, 0)},
                                           {"left", {-1, 0}},
                                           {"right", {1, 0}},
                                           {"above", {0, -1}},
                                           {"below", {0, 1}}}) {
        map.legend.push_back({label, colourOfDirection(direction, 1)});
    }
    if (std::ranges::count(ties.values<std::int32_t>(), 0) > 0)
        map.legend.push_back({"no winner", Qt::black});
    std::vector<Pane> panes = codeMapPanes(builder, step, map, *mainSource(step));
    if (!panes.empty()) panes.back().add<TapArrowLayer>(std::move(offsets), ties);
    return panes;
}

/// Shows the window on the input, with its winner picked.
std::optional<CloseUp> windowCloseUp(const Scene& scene, const Explanation& explanation) {
    const auto* window = explanation.factsAs<WindowFacts>();
    const Pane& before = scene.panes.front();
    if (!window || &before == scene.subject() || !before.picture()) return std::nullopt;
    const auto winner = std::ranges::find(window->taps, TapState::Won, &TapFact::state);
    if (winner == window->taps.end()) return std::nullopt;
    const auto pixelOf = [](const TapFact& tap) {
        return QPoint(static_cast<int>(tap.column), static_cast<int>(tap.row));
    };
    const QRectF covered = QRect(pixelOf(window->taps.front()), pixelOf(window->taps.back()));
    return CloseUp{before, {.pixel = pixelOf(*winner)}, covered.adjusted(-2, -2, 2, 2), covered};
}

} // namespace

OpPanels dilationPanels() {
    return {.whyOutputs = {"winner", "ties"},
            .whyPanes = winnerPanes,
            .diagram = diagramOf(windowHeight, paintWindow),
            .closeUp = windowCloseUp};
}

} // namespace loupe
