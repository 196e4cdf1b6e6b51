#include "ui/export/printed_pane.h"

#include <QPainter>

#include <ranges>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/layers/legend_layers.h"
#include "ui/render/renderer.h"

namespace loupe {

namespace {

/// A map of differences keeps its range apart from that of the tensor that it is about.
bool isDifferenceMap(const Pane& pane) {
    const auto* bar = pane.find<ColourBarLayer>();
    return bar && bar->rangeKey != pane.source;
}

} // namespace

bool hasPrintedBar(const Pane& pane) {
    return pane.find<ColourBarLayer>() && pane.picture()->tensor.dtype() != DType::Bool;
}

std::vector<std::shared_ptr<const Picture>> shareScale(std::vector<Panel>& panels,
                                                       const std::stop_token& stop) {
    const bool ofDifferences = isDifferenceMap(*panels[0].scene.subject());
    std::vector<Pane*> panes;
    for (Panel& panel : panels) {
        for (Pane& pane : panel.scene.panes) {
            if (hasPrintedBar(pane) && isDifferenceMap(pane) == ofDifferences) panes.push_back(&pane);
        }
    }
    if (panes.empty()) return {};
    ColourScale all = panes[0]->picture()->scale;
    for (const Pane* pane : panes) {
        const Picture& picture = *pane->picture();
        all = {std::max(all.map, picture.scale.map), std::min(all.lowest, picture.scale.lowest),
               std::max(all.highest, picture.scale.highest),
               all.boostsSmallValues && picture.scale.boostsSmallValues};
    }
    if (all.map == ColourMap::Diverging && all.lowest < 0) {
        all.highest = std::max(all.highest, -all.lowest);
        all.lowest = -all.highest;
    }
    // Red, green and blue have only the grey scale.
    if (std::ranges::any_of(panes, [](const Pane* pane) { return pane->picture()->plane.shownChannels > 1; }))
        all.map = ColourMap::Grey;
    const auto recolour = [&](const Picture& picture) {
        PictureStyle style = picture.style;
        style.colours = {all.map, std::pair(all.lowest, all.highest)};
        if (!all.boostsSmallValues) style.tone = Tone::Intensity;
        return makePicture(picture.tensor, style, stop);
    };
    std::vector<std::shared_ptr<const Picture>> pictures;
    for (Pane* pane : panes) {
        *pane = pane->recoloured(recolour);
        pictures.push_back(pane->picture());
    }
    return pictures;
}

void addKeys(TextFlow& flow, const Pane& pane) {
    for (const auto& layer : std::views::reverse(pane.layers)) layer->addPrintedKeys(flow, pane);
    if (pane.isDrawn()) flow.endLine().add(pane.message, theme::sans(12), theme::now().warning);
}

void paintInPrint(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                  const Pick& pick) {
    double fineness = 1;
    for (const auto& layer : pane.layers) fineness = std::min(fineness, layer->printScale());
    painter.save();
    painter.scale(fineness, fineness);
    paintContents(painter, pane, window, {frame.topLeft() / fineness, frame.size() / fineness}, pick);
    painter.restore();
    // White pixels would otherwise run into the page.
    painter.setPen(QPen(theme::now().line, 0.5));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(frame.adjusted(-0.25, -0.25, 0.25, 0.25));
}

void paintInset(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                const Pick& pick, const Inset& inset) {
    constexpr double insetShare = 0.42;
    const double share = insetShare / inset.zoom;
    const auto start = [&](double centre) { return std::clamp(centre - share / 2, 0.0, 1 - share); };
    const auto partOf = [](const QRectF& whole, double x, double y, double side) {
        return QRectF(whole.topLeft() + QPointF(x * whole.width(), y * whole.height()), whole.size() * side);
    };
    const QPointF from(start(inset.x), start(inset.y));
    const auto away = [](double centre) { return centre > 0.5 ? 0.02 : 0.98 - insetShare; };
    const QRectF place = partOf(frame, away(inset.x), away(inset.y), insetShare);
    paintInPrint(painter, pane, partOf(window, from.x(), from.y(), share), place, pick);
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen :
         {QPen(Qt::black, 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin),
          QPen(QColor(0xff, 0xe1, 0x4d), 1.5, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin)}) {
        painter.setPen(pen);
        painter.drawRect(partOf(frame, from.x(), from.y(), share));
        painter.drawRect(place);
    }
}

} // namespace loupe
