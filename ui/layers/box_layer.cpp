#include "ui/layers/box_layer.h"

#include <algorithm>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/layers/wipe_layer.h"
#include "ui/render/box_painter.h"

namespace loupe {
namespace {

/// Calls `add(label, fate, line)` for each fate that some box has.
template <class Add>
void forEachFate(const Decisions& decisions, Add add) {
    for (const Fate fate : {Fate::Kept, Fate::Suppressed, Fate::BelowScoreThreshold, Fate::NotReached}) {
        const Index count = std::ranges::count(decisions.boxes, fate, &BoxDecision::fate);
        if (count > 0)
            add(qt(grouped(count)) + ' ' + qt(fateName(fate)), fate,
                fate == Fate::Kept ? Qt::SolidLine : Qt::DotLine);
    }
}

/// Counts on whichever side of a wipe shows more of them.
Index presenceCount(const Pane& pane, Presence presence) {
    const Index here = pane.boxes() ? std::ranges::count(pane.boxes()->presence, presence) : 0;
    const auto* wipe = pane.find<WipeLayer>();
    return wipe ? std::max(here, presenceCount(wipe->other, presence)) : here;
}

/// Calls `add(label, pen)` for each side of a comparison that keeps some box.
template <class Add>
void forEachPresence(const Pane& pane, Add add) {
    for (const Presence presence : {Presence::Both, Presence::OnlyHere, Presence::OnlyThere}) {
        const Index count = presenceCount(pane, presence);
        if (count > 0) add(qt(grouped(count)) + ' ' + presenceName(presence), presencePen(presence));
    }
}

} // namespace

void BoxLayer::paint(const PaintContext& context) const {
    paintBoxes(context.painter, *boxes_, style, context.toView, context.frame);
}

void BoxLayer::paintOverlay(const PaintContext& context) const {
    if (boxes_->has(context.pick.box))
        paintPickedBox(context.painter, *boxes_, *context.pick.box, context.toView);
    if (!picksPlaces() || !context.pick.pixel) return;
    if (const auto& answer = context.pick.answer)
        paintOutline(context.painter, context.toView.mapRect(answer->area),
                     answer->isLost ? theme::suppressed : QColor(Qt::white),
                     answer->isLost ? Qt::DashLine : Qt::SolidLine);
    const QPointF place = context.toView.map(QPointF(*context.pick.pixel) + QPointF(0.5, 0.5));
    context.painter.save();
    context.painter.setRenderHint(QPainter::Antialiasing);
    context.painter.setPen(QPen(theme::backdrop, 2));
    context.painter.setBrush(Qt::white);
    context.painter.drawEllipse(place, 4, 4);
    context.painter.restore();
}

void BoxLayer::paintFooter(Footer& footer) const {
    if (style == BoxStyle::Fates) {
        forEachFate(boxes_->decisions.value(), [&](const QString& label, Fate fate, Qt::PenStyle line) {
            footer.first.addKey(label, QPen(theme::inkOf(fate), 1, line), Qt::NoBrush);
        });
    }
    forEachPresence(footer.pane, [&](const QString& label, QPen pen) {
        pen.setWidth(std::min(pen.width(), 2));
        footer.first.addKey(label, pen, Qt::NoBrush);
    });
}

void BoxLayer::addPrintedKeys(TextFlow& flow, const Pane& pane) const {
    if (style == BoxStyle::PickedOnly) return;
    if (style == BoxStyle::Fates) {
        forEachFate(boxes_->decisions.value(), [&](const QString& label, Fate fate, Qt::PenStyle line) {
            flow.addKey(label, QPen(theme::colourOf(fate), 1.5, line), Qt::NoBrush);
        });
    }
    forEachPresence(pane, [&](const QString& label, QPen pen) {
        pen.setWidthF(1.5);
        flow.addKey(label, pen, Qt::NoBrush);
    });
    if (style == BoxStyle::Answers) flow.addKey("detection", QPen(theme::kept, 1.5), Qt::NoBrush);
    if (style == BoxStyle::Candidates && boxes_->presence.empty())
        flow.addKey("candidate", QPen(theme::candidate, 1.5), Qt::NoBrush);
}

std::optional<Pick> BoxLayer::pickAt(QPointF point, double reach, const Pick& former) const {
    if (picksPlaces() && boxes_->extent.contains(point))
        return Pick{.pixel = QPoint(static_cast<int>(std::floor(point.x())),
                                    static_cast<int>(std::floor(point.y())))};
    Pick pick{.boxesThere = boxes_->boxesAt(point, reach)};
    const std::vector<Index>& there = pick.boxesThere;
    if (there.empty()) return pick;
    // Another click in the same place goes one box deeper.
    const auto last =
        there == former.boxesThere ? std::find(there.begin(), there.end(), former.box) : there.end();
    pick.box = there.end() - last > 1 ? last[1] : there.front();
    return pick;
}

/// Moves to the nearest box that way with the same fate. With none picked, it starts at the first kept.
std::optional<Pick> BoxLayer::pickBeside(const Pick& former, QPoint direction, QPointF) const {
    const PlacedBoxes& placed = *boxes_;
    if (placed.rects.empty()) return Pick{};
    if (!placed.has(former.box)) return Pick{placed.kept().empty() ? 0 : placed.kept().front()};
    const Index from = *former.box;
    Index best = from;
    double least = HUGE_VAL;
    for (Index box = 0; box < std::ssize(placed.rects); ++box) {
        const QPointF offset = placed.rects[box].center() - placed.rects[from].center();
        const double along = QPointF::dotProduct(offset, direction);
        const double distance = along + 3 * (offset - along * QPointF(direction)).manhattanLength();
        if (along <= 0 || distance >= least || placed.decisionOn(box).fate != placed.decisionOn(from).fate ||
            !placed.isShown(box))
            continue;
        least = distance;
        best = box;
    }
    return Pick{best};
}

std::optional<QRectF> BoxLayer::areaOf(const Pick& pick) const {
    if (picksPlaces() && pick.pixel && boxes_->extent.contains(*pick.pixel))
        return pick.answer ? pick.answer->area : QRectF(*pick.pixel, QSizeF(1, 1));
    return boxes_->has(pick.box) ? std::optional(boxes_->rects[*pick.box]) : std::nullopt;
}

void FileBoxesLayer::paint(const PaintContext& context) const {
    paintFileReading(context.painter, *inFile, context.pane.find<BoxLayer>()->style, context.pick.box,
                     context.toView, context.frame);
}

void FileBoxesLayer::paintFooter(Footer& footer) const {
    footer.second.addKey("as the file holds them; NMS reads the same numbers another way", theme::candidate,
                         Qt::NoBrush);
}

void FileBoxesLayer::addPrintedKeys(TextFlow& flow, const Pane&) const {
    flow.addKey("as the file holds them", QPen(theme::candidate, 1.5), Qt::NoBrush);
}

Pane withBoxStyle(Pane pane, BoxStyle style) {
    for (auto& layer : pane.layers) {
        if (const auto boxes = layer->boxes()) layer = std::make_shared<const BoxLayer>(boxes, style);
    }
    return pane;
}

} // namespace loupe
