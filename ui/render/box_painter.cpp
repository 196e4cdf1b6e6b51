#include "ui/render/box_painter.h"

#include <QPainter>
#include <cmath>

#include "ui/common/theme.h"

namespace loupe {
namespace {

/// Cuts the rectangle to just outside the view, since a dashed line a million pixels long takes seconds.
QRectF trimmed(const QRectF& rect, const QRectF& visible) {
    const QRectF limit = visible.adjusted(-8, -8, 8, 8);
    const auto inside = [&](QPointF point) {
        return QPointF(std::round(std::clamp(point.x(), limit.left(), limit.right())),
                       std::round(std::clamp(point.y(), limit.top(), limit.bottom())));
    };
    return {inside(rect.topLeft()), inside(rect.bottomRight())};
}

void drawBox(QPainter& painter, const PlacedBoxes& placed, Index box, const QTransform& toView,
             const QRectF& visible) {
    if (!placed.set.isTurned(box))
        return painter.drawRect(trimmed(toView.mapRect(placed.rects[box]), visible));
    const QPolygonF outline = toView.map(placed.outlineOf(box));
    const QRectF limit = visible.adjusted(-1000, -1000, 1000, 1000);
    const bool wasSmooth = painter.testRenderHint(QPainter::Antialiasing);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.drawPolygon(limit.contains(outline.boundingRect()) ? outline : outline.intersected(limit));
    painter.setRenderHint(QPainter::Antialiasing, wasSmooth);
}

/// Returns the area that a box's tag sits on, which for a turned box starts at its top corner.
QRectF tagArea(const PlacedBoxes& placed, Index box, const QTransform& toView, const QRectF& visible) {
    QRectF area = toView.mapRect(placed.rects[box]);
    if (placed.set.isTurned(box))
        area.moveLeft(std::ranges::min(toView.map(placed.outlineOf(box)), {}, [](QPointF corner) {
                          return std::pair(corner.y(), corner.x());
                      }).x());
    return trimmed(area, visible);
}

void paintStandingOut(QPainter& painter, QColor colour, Qt::PenStyle line,
                      const std::function<void()>& draw) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme::faded(Qt::black, 0.7), 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    draw();
    painter.setPen(QPen(colour, 2, line, Qt::FlatCap, Qt::MiterJoin));
    draw();
}

/// Paints a tag and adds it to `tags`, unless it would be cut off or cover one of them.
void paintTag(QPainter& painter, const QString& label, QColor colour, const QRectF& rect,
              const QRectF& visible, std::vector<QRectF>& tags) {
    QRectF tag(rect.left() - 1, rect.top() - 13, painter.fontMetrics().horizontalAdvance(label) + 6, 13);
    if (tag.top() < visible.top()) tag.moveTop(std::max(rect.top(), visible.top()));
    tag.moveLeft(std::max(std::min(tag.left(), visible.right() - tag.width()), visible.left()));
    const auto covers = [&](const QRectF& other) { return other.intersects(tag); };
    // Boxes that share a corner each keep a name, one beneath the other.
    for (int line = 0; line < 2 && std::ranges::any_of(tags, covers) && tag.bottom() + 42 < rect.bottom();
         ++line)
        tag.translate(0, 14);
    if (tag.bottom() > visible.bottom() || std::ranges::any_of(tags, covers)) return;
    tags.push_back(tag);
    painter.fillRect(tag, colour);
    painter.setPen(theme::backdrop);
    painter.drawText(tag, Qt::AlignCenter, label);
}

void paintPresence(QPainter& painter, const PlacedBoxes& placed, std::vector<Index> boxes,
                   const QTransform& toView, const QRectF& visible) {
    std::ranges::stable_partition(boxes, [&](Index box) { return placed.presence[box] == Presence::Both; });
    painter.setBrush(Qt::NoBrush);
    for (const Index box : boxes) {
        painter.setPen(presencePen(placed.presence[box]));
        drawBox(painter, placed, box, toView, visible);
    }
}

QString scoreLabel(const PlacedBoxes& placed, Index box) {
    QString label = QString::number(placed.set.boxes[box].score, 'f', 2);
    if (placed.set.classNames.size() > 1 || (placed.source == BoxSource::Listed && placed.set.hasClasses))
        label.prepend(QString::fromStdString(placed.set.className(box)).left(16) + ' ');
    if (placed.isGrouped && placed.objects.value().leads(box)) {
        const Index copies = placed.objects->objects[placed.objects->objectOf[box]].candidates;
        if (copies > 1) label += QString(" ×%1").arg(copies);
    }
    return label;
}

bool isRoomy(const QRectF& visible, std::size_t boxes) {
    return visible.width() > 200 && boxes <= 300;
}

void paintEach(QPainter& painter, const PlacedBoxes& placed, const std::vector<Index>& boxes, BoxStyle style,
               const QTransform& toView, const QRectF& visible) {
    const bool byFate = style != BoxStyle::Candidates;
    // The more there are, the fainter each, so that a crowd still shows the photo beneath it.
    const double crowd = std::sqrt(static_cast<double>(boxes.size()) + 1);
    const double room = std::min(toView.mapRect(placed.extent).width() / 450, 2.0);
    const double opacity = std::clamp(room * (byFate ? 120 / (crowd * crowd) : 9 / crowd),
                                      std::min(0.02 + 30 / (crowd * crowd), 0.95), 0.95);
    const Qt::PenStyle removedLine = byFate && boxes.size() <= 200 ? Qt::DashLine : Qt::SolidLine;
    std::vector<Index> kept;
    painter.setBrush(Qt::NoBrush);
    for (const Index box : boxes) {
        const Fate fate = placed.decisionOn(box).fate;
        const bool decided = byFate && !placed.isWaiting(box);
        if (decided && fate == Fate::Kept) {
            kept.push_back(box);
            continue;
        }
        const QColor colour = decided ? theme::colourOf(fate) : theme::candidate;
        const bool justRemoved = decided && placed.filter.round;
        painter.setPen(QPen(theme::faded(colour, justRemoved ? std::max(opacity, 0.5) : opacity),
                            boxes.size() <= 20 ? 2 : 1, removedLine));
        drawBox(painter, placed, box, toView, visible);
    }
    painter.setPen(QPen(theme::kept, isRoomy(visible, kept.size()) ? 2 : 1, Qt::SolidLine, Qt::SquareCap,
                        Qt::MiterJoin));
    for (const Index box : kept) drawBox(painter, placed, box, toView, visible);
}

/// Past `mostBoxesDrawn` there is a density, and only those that are drawn on top of it are returned.
struct BoxesInView {
    BoxesInView(const PlacedBoxes& placed, BoxStyle style, const QRectF& window) {
        const auto isDrawn = [&](Index box) {
            return touches(placed.rects[box], window) &&
                   (style == BoxStyle::Candidates ? placed.isListed(box) : placed.isShown(box));
        };
        for (Index box = 0; box < std::ssize(placed.rects) && std::ssize(boxes) <= mostBoxesDrawn; ++box) {
            if (isDrawn(box)) boxes.push_back(box);
        }
        isDense = std::ssize(boxes) > mostBoxesDrawn;
        if (!isDense) return;
        boxes.clear();
        if (style == BoxStyle::Fates && std::ssize(placed.kept()) <= mostKeptOverDensity)
            boxes = placed.kept();
        for (Index box = 0; box < std::ssize(placed.presence) && std::ssize(boxes) < mostBoxesDrawn; ++box) {
            if (placed.presence[box] > Presence::Both && touches(placed.rects[box], window))
                boxes.push_back(box);
        }
        std::erase_if(boxes, std::not_fn(isDrawn));
    }

    std::vector<Index> boxes;
    bool isDense = false;
};

} // namespace

QPen presencePen(Presence presence) {
    if (presence == Presence::OnlyHere)
        return {theme::candidate, 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin};
    if (presence == Presence::OnlyThere)
        return {theme::suppressed, 3, Qt::DotLine, Qt::FlatCap, Qt::MiterJoin};
    return {theme::kept, 1};
}

void paintBoxes(QPainter& painter, const PlacedBoxes& placed, BoxStyle style, const QTransform& toView,
                const QRectF& visible) {
    if (style == BoxStyle::PickedOnly) return;
    const BoxesInView shown(placed, style, toView.inverted().mapRect(visible));
    painter.save();
    if (shown.isDense) {
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(toView.mapRect(placed.extent), placed.overviews[style == BoxStyle::Fates ? 1 : 0]);
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
    placed.presence.empty() ? paintEach(painter, placed, shown.boxes, style, toView, visible)
                            : paintPresence(painter, placed, shown.boxes, toView, visible);
    painter.restore();
}

void paintBoxTags(QPainter& painter, const PlacedBoxes& placed, BoxStyle style, std::optional<Index> picked,
                  const QTransform& toView, const QRectF& visible) {
    std::vector<QRectF> tags;
    const QRectF window = toView.inverted().mapRect(visible);
    const auto tag = [&](Index box, const QString& label, QColor colour) {
        if (touches(placed.rects[box], window))
            paintTag(painter, label, colour, tagArea(placed, box, toView, visible), visible, tags);
    };
    painter.setFont(theme::sans(10, QFont::DemiBold));
    const std::optional<Index> winner =
        placed.has(picked) ? placed.decisionOn(*picked).suppressor : std::nullopt;
    const auto name = [&](std::optional<Index> box) {
        if (!placed.has(box) || visible.width() < 120) return;
        tag(*box, QString("box %1: %2").arg(*box).arg(placed.set.boxes[*box].score, 0, 'f', 2),
            pickedPen(placed, *box).color());
    };
    name(picked);
    name(winner);
    if (style == BoxStyle::PickedOnly) return;

    const bool compares = !placed.presence.empty();
    std::vector<Index> boxes = BoxesInView(placed, style, window).boxes;
    std::erase_if(boxes, [&](Index box) {
        const Fate fate = placed.decisionOn(box).fate;
        const bool hasTag = compares ? placed.presence[box] != Presence::Both
                            : style == BoxStyle::Candidates
                                ? placed.isGrouped
                                : !placed.isWaiting(box) &&
                                      (fate == Fate::Kept || (placed.isGrouped && fate == Fate::Suppressed));
        return !hasTag || box == picked || box == winner;
    });
    if (!isRoomy(visible, boxes.size() * (compares ? 5 : 1))) return;
    std::ranges::stable_sort(boxes, {}, [&](Index box) {
        return std::pair(placed.decisionOn(box).fate, placed.decisionOn(box).round);
    });
    for (const Index box : boxes) {
        if (compares) {
            const Presence presence = placed.presence[box];
            tag(box, presence == Presence::OnlyHere ? placed.sides.hereTag : placed.sides.thereTag,
                presencePen(presence).color());
        } else if (tagArea(placed, box, toView, visible).width() >= 24 || style == BoxStyle::Answers) {
            tag(box, scoreLabel(placed, box),
                style == BoxStyle::Candidates ? theme::candidate
                                              : theme::colourOf(placed.decisionOn(box).fate));
        }
    }
}

QPen pickedPen(const PlacedBoxes& placed, Index box) {
    const Fate fate = placed.decisionOn(box).fate;
    return {fate == Fate::Suppressed ? theme::suppressed : QColor(Qt::white), 2,
            fate == Fate::Kept ? Qt::SolidLine : Qt::DashLine};
}

void paintFileReading(QPainter& painter, const PlacedBoxes& placed, BoxStyle style,
                      std::optional<Index> picked, const QTransform& toView, const QRectF& visible) {
    if (style != BoxStyle::PickedOnly) paintBoxes(painter, placed, BoxStyle::Candidates, toView, visible);
    if (!placed.has(picked)) return;
    painter.setBrush(theme::faded(theme::candidate, 0.25));
    painter.setPen(QPen(theme::candidate, 3, Qt::DotLine));
    drawBox(painter, placed, *picked, toView, visible);
}

void paintOutline(QPainter& painter, const QRectF& area, QColor colour, Qt::PenStyle line) {
    paintStandingOut(painter, colour, line,
                     [&] { painter.drawRect(trimmed(area, painter.clipBoundingRect())); });
}

void paintPickedBox(QPainter& painter, const PlacedBoxes& placed, Index box, const QTransform& toView) {
    for (const std::optional<Index> which : {placed.decisionOn(box).suppressor, std::optional(box)}) {
        if (!placed.has(which)) continue;
        const QPen pen = pickedPen(placed, *which);
        paintStandingOut(painter, pen.color(), pen.style(),
                         [&] { drawBox(painter, placed, *which, toView, painter.clipBoundingRect()); });
    }
}

} // namespace loupe
