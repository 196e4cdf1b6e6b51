#include "ui/layers/box_layer.h"

#include <algorithm>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/layers/wipe_layer.h"
#include "ui/render/box_painter.h"

namespace loupe {
namespace {

struct BoxKey {
    QString label;
    /// It is unset for candidates.
    std::optional<Fate> fate;
    bool isOn = true;
    BoxFilterState whenClicked;

    Qt::PenStyle line() const {
        return fate.value_or(Fate::Kept) == Fate::Kept ? Qt::SolidLine : Qt::DotLine;
    }
};

std::vector<BoxKey> fateKeys(const PlacedBoxes& placed) {
    std::array<Index, 4> counts{};
    for (Index box = 0; box < placed.set.size(); ++box) {
        const Fate fate = placed.decisionOn(box).fate;
        if (!placed.isGrouped || fate == Fate::Kept || placed.standsForLost[box])
            ++counts.at(static_cast<std::size_t>(fate));
    }
    std::vector<BoxKey> keys;
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const auto fate = static_cast<Fate>(code);
        BoxFilterState other = placed.filter;
        other.hidden.at(code) = !other.hidden.at(code);
        const QString name =
            placed.isGrouped && fate == Fate::Suppressed ? "removed whole" : qt(fateName(fate));
        if (counts.at(code) > 0)
            keys.push_back({qt(grouped(counts.at(code))) + ' ' + name, fate, other.hidden.at(code), other});
    }
    return keys;
}

std::vector<BoxKey> keysOf(const PlacedBoxes& placed, BoxStyle style) {
    std::vector<BoxKey> keys = style == BoxStyle::Fates ? fateKeys(placed) : std::vector<BoxKey>{};
    if (!placed.objects || placed.filter.round || placed.filter.fate ||
        !(placed.isGrouped || placed.filter.grouped))
        return keys;
    const Index objects = std::ssize(placed.objects->objects);
    BoxFilterState other = placed.filter;
    other.grouped = !placed.isGrouped;
    if (style == BoxStyle::Candidates && placed.isGrouped)
        keys.push_back({qt(counted(objects, "object")), {}, true, other});
    keys.push_back({"every candidate", {}, !placed.isGrouped, other});
    return keys;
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
        if (count > 0)
            add(qt(grouped(count)) + ' ' + pane.boxes()->sides.of(presence), presencePen(presence));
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

void BoxLayer::paintLabels(const PaintContext& context) const {
    paintBoxTags(context.painter, *boxes_, style, picksPlaces() ? std::nullopt : context.pick.box,
                 context.toView, context.frame);
}

void BoxLayer::paintFooter(Footer& footer) const {
    for (const BoxKey& key : keysOf(*boxes_, style)) {
        TextLine& line = footer.first.hasRoomForKey(key.label) ? footer.first : footer.second;
        const QRectF area = line.addSwitch(
            key.label, QPen(key.fate ? theme::inkOf(*key.fate) : theme::now().link, 1, key.line()), key.isOn);
        if (footer.switches) footer.switches->push_back({area, key.whenClicked});
    }
    forEachPresence(footer.pane, [&](const QString& label, QPen pen) {
        pen.setWidth(std::min(pen.width(), 2));
        footer.first.addKey(label, pen, Qt::NoBrush);
    });
}

void BoxLayer::addPrintedKeys(TextFlow& flow, const Pane& pane) const {
    if (style == BoxStyle::PickedOnly) return;
    for (const BoxKey& key : style == BoxStyle::Fates ? fateKeys(*boxes_) : std::vector<BoxKey>{}) {
        if (key.isOn)
            flow.addKey(key.label, QPen(theme::colourOf(key.fate.value()), 1.5, key.line()), Qt::NoBrush);
    }
    forEachPresence(pane, [&](const QString& label, QPen pen) {
        pen.setWidthF(1.5);
        flow.addKey(label, pen, Qt::NoBrush);
    });
    if (style == BoxStyle::Answers) flow.addKey("detection", QPen(theme::kept, 1.5), Qt::NoBrush);
    if (style == BoxStyle::Candidates && boxes_->presence.empty())
        flow.addKey(boxes_->isGrouped ? "object" : "candidate", QPen(theme::candidate, 1.5), Qt::NoBrush);
    if (boxes_->isGrouped)
        flow.add("×N:\u00a0best\u00a0of\u00a0N\u00a0candidates", theme::sans(12), theme::now().muted, 14);
}

void BoxLayer::addKeysOfPick(TextFlow& flow, const Pick& pick) const {
    // White would not show on a page.
    const auto add = [&](const QString& label, QPen pen) {
        const bool isWhite = pen.color() == Qt::white;
        pen.setWidthF(isWhite ? 0.6 : 1.5);
        if (isWhite) pen.setColor(theme::now().text);
        flow.addKey(isWhite ? label + " (white)" : label, pen, Qt::NoBrush);
    };
    if (picksPlaces() && pick.answer)
        add(pick.answer->isLost ? "the lost box" : "the picked box",
            pick.answer->isLost ? QPen(theme::suppressed, 2, Qt::DashLine) : QPen(Qt::white));
    if (!boxes_->has(pick.box)) return;
    add(QString("box %1, picked").arg(*pick.box), pickedPen(*boxes_, *pick.box));
    if (const auto winner = boxes_->decisionOn(*pick.box).suppressor; boxes_->has(winner))
        add(QString("box %1, which removed it").arg(*winner), pickedPen(*boxes_, *winner));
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
