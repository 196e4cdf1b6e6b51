#include "ui/export/printed_pane.h"

#include <QPainter>

#include "ui/render/box_painter.h"
#include "ui/render/captions.h"
#include "ui/render/renderer.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {

bool hasPrintedBar(const Pane& pane) {
    return pane.hasColourBar() && pane.picture->tensor.dtype() != DType::Bool;
}

std::vector<std::shared_ptr<const Picture>> shareScale(std::vector<Panel>& panels,
                                                       const std::stop_token& stop) {
    const bool ofDifferences = panels[0].scene.subject()->ownRange.has_value();
    std::vector<Pane*> panes;
    for (Panel& panel : panels) {
        for (Pane& pane : panel.scene.panes) {
            if (hasPrintedBar(pane) && pane.ownRange.has_value() == ofDifferences) panes.push_back(&pane);
        }
    }
    if (panes.empty()) return {};
    ColourScale all = panes[0]->picture->scale;
    for (const Pane* pane : panes) {
        const Picture& picture = *pane->picture;
        all = {std::max(all.map, picture.scale.map), std::min(all.lowest, picture.scale.lowest),
               std::max(all.highest, picture.scale.highest),
               all.boostsSmallValues && picture.scale.boostsSmallValues};
    }
    if (all.map == ColourMap::Diverging && all.lowest < 0) {
        all.highest = std::max(all.highest, -all.lowest);
        all.lowest = -all.highest;
    }
    // Red, green and blue have only the grey scale.
    if (std::ranges::any_of(panes, [](const Pane* pane) { return pane->picture->plane.shownChannels > 1; }))
        all.map = ColourMap::Grey;
    const auto recolour = [&](Pane& pane) {
        PictureStyle style = pane.picture->style;
        style.colours = {all.map, std::pair(all.lowest, all.highest)};
        if (!all.boostsSmallValues) style.tone = Tone::Intensity;
        return pane.picture = makePicture(pane.picture->tensor, style, stop);
    };
    std::vector<std::shared_ptr<const Picture>> pictures;
    for (Pane* pane : panes) {
        pictures.push_back(recolour(*pane));
        if (!pane->wipe || !pane->wipe->other->picture) continue;
        Pane other = *pane->wipe->other;
        recolour(other);
        pane->wipe->other = std::make_shared<const Pane>(other);
    }
    return pictures;
}

void addKeys(TextFlow& flow, const Pane& pane) {
    const theme::Colours& colours = theme::now();
    for (const LegendKey& key : pane.legend) flow.addKey(key.label, colours.line, key.colour);
    if (pane.boxes && pane.boxStyle == BoxStyle::Fates && pane.legend.empty()) {
        for (const BoxFate fate :
             {BoxFate::Kept, BoxFate::Suppressed, BoxFate::LowScore, BoxFate::NotReached}) {
            const Index count = std::ranges::count(pane.boxes->set.boxes, fate, &BoxRecord::fate);
            if (count == 0) continue;
            flow.addKey(qt(grouped(count)) + ' ' + qt(fateName(fate)),
                        QPen(theme::colourOf(fate), 1.5, fate == BoxFate::Kept ? Qt::SolidLine : Qt::DotLine),
                        Qt::NoBrush);
        }
    }
    for (const Presence presence : {Presence::Both, Presence::OnlyHere, Presence::OnlyThere}) {
        const Index count = presenceCount(pane, presence);
        QPen pen = presencePen(presence);
        pen.setWidthF(1.5);
        if (count > 0 && pane.boxStyle != BoxStyle::PickedOnly)
            flow.addKey(qt(grouped(count)) + ' ' + presenceName(presence), pen, Qt::NoBrush);
    }
    if (pane.boxes && pane.boxStyle == BoxStyle::Candidates && pane.boxes->presence.empty())
        flow.addKey("candidate", QPen(theme::candidate, 1.5), Qt::NoBrush);
    if (pane.asInFile) flow.addKey("as the file holds them", QPen(theme::candidate, 1.5), Qt::NoBrush);
    if (pane.seed || pane.marks) flow.addKey(pane.seed ? "seeded" : "found", Qt::NoPen, theme::kept);
    if (pane.hasColourBar()) {
        for (const LegendKey& key : nonFiniteKeys(pane.picture->statistics))
            flow.addKey(key.label, Qt::NoPen, key.colour);
        const DType dtype = pane.picture->tensor.dtype();
        if (dtype == DType::Bool) {
            flow.addKey("true", colours.muted, QColor(pane.picture->scale.colourOf(1)));
            flow.addKey("false", colours.muted, QColor(pane.picture->scale.colourOf(0)));
        }
        if (isComplex(dtype) || dtype == DType::String)
            flow.add(isComplex(dtype) ? "real part" : "length", theme::sans(12), colours.muted);
    }
    if (pane.isDrawn()) flow.endLine().add(pane.message, theme::sans(12), colours.warning);
}

void paintInPrint(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                  const Pick& pick) {
    // Boxes and their scores are drawn finer than on a screen, where a picture has more room.
    const double fineness = pane.boxes && pane.boxStyle != BoxStyle::PickedOnly ? 0.75 : 1;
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
    const QPointF from(start(inset.centre.x()), start(inset.centre.y()));
    const auto away = [](double centre) { return centre > 0.5 ? 0.02 : 0.98 - insetShare; };
    const QRectF place = partOf(frame, away(inset.centre.x()), away(inset.centre.y()), insetShare);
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
