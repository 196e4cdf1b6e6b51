#include "ui/render/box_layer.h"

#include <QPainter>
#include <cmath>

#include "engine/io/json.h"
#include "ui/render/box_density.h"
#include "ui/render/theme.h"

namespace loupe {
namespace {

constexpr Index mostBoxesDrawn = 4000;
/// Up to this many kept boxes are still drawn one by one when the rest are too many.
constexpr Index mostKeptOverDensity = 1000;
constexpr double overviewSide = 1024;
constexpr std::size_t mostClassesListed = 200;

/// 0 for a box that was dropped before the first round, and past the last for one that was never reached.
Index decidingRound(const BoxSet& set, Index box) {
    while (set.boxes[box].fate == BoxFate::Suppressed && set.boxes[box].suppressor >= 0)
        box = set.boxes[box].suppressor;
    return set.boxes[box].fate == BoxFate::NotReached ? std::ssize(set.kept) + 1 : set.boxes[box].round;
}

QRectF placed(const BoxRecord& box, const QTransform& toImage) {
    if (!std::ranges::all_of(box.corners, [](double value) { return std::abs(value) < 1e12; })) return {};
    const auto& [x1, y1, x2, y2] = box.corners;
    return QRectF(toImage.map(QPointF(x1, y1)), toImage.map(QPointF(x2, y2))).normalized();
}

/// Unlike QRectF::intersects, this counts a box with no area.
bool touches(const QRectF& a, const QRectF& b) {
    return a.left() <= b.right() && b.left() <= a.right() && a.top() <= b.bottom() && b.top() <= a.bottom();
}

/// Cut to just outside the view, since a dashed line a million pixels long takes seconds.
QRectF trimmed(const QRectF& rect, const QRectF& visible) {
    const QRectF limit = visible.adjusted(-8, -8, 8, 8);
    const auto inside = [&](QPointF point) {
        return QPointF(std::round(std::clamp(point.x(), limit.left(), limit.right())),
                       std::round(std::clamp(point.y(), limit.top(), limit.bottom())));
    };
    return {inside(rect.topLeft()), inside(rect.bottomRight())};
}

/// Left out where it would be cut off, or cover one of `tags`, which it otherwise joins.
void paintTag(QPainter& painter, const QString& label, QColor colour, const QRectF& rect,
              const QRectF& visible, std::vector<QRectF>& tags) {
    QRectF tag(rect.left() - 1, rect.top() - 13, painter.fontMetrics().horizontalAdvance(label) + 6, 13);
    if (tag.top() < visible.top()) tag.moveTop(std::max(rect.top(), visible.top()));
    tag.moveLeft(std::max(std::min(tag.left(), visible.right() - tag.width()), visible.left()));
    const auto covers = [&](const QRectF& other) { return other.intersects(tag); };
    if (tag.bottom() > visible.bottom() || std::ranges::any_of(tags, covers)) return;
    tags.push_back(tag);
    painter.fillRect(tag, colour);
    painter.setPen(theme::backdrop);
    painter.drawText(tag, Qt::AlignCenter, label);
}

void paintPresence(QPainter& painter, const BoxLayer& layer, std::vector<Index> boxes,
                   const QTransform& toView, const QRectF& visible) {
    const auto differing = std::ranges::stable_partition(
        boxes, [&](Index box) { return layer.presence[box] == Presence::Both; });
    painter.setBrush(Qt::NoBrush);
    painter.setFont(theme::sans(10, QFont::DemiBold));
    std::vector<QRectF> tags;
    for (const Index box : boxes) {
        const Presence presence = layer.presence[box];
        const QRectF rect = trimmed(toView.mapRect(layer.rects[box]), visible);
        painter.setPen(presencePen(presence));
        painter.drawRect(rect);
        if (presence != Presence::Both && differing.size() <= 60 && visible.width() > 200)
            paintTag(painter, presence == Presence::OnlyHere ? "here" : "there",
                     presencePen(presence).color(), rect, visible, tags);
    }
}

void paintScore(QPainter& painter, const BoxLayer& layer, Index box, const QRectF& rect,
                const QRectF& visible, std::vector<QRectF>& tags) {
    QString label = QString::number(layer.set.boxes[box].score, 'f', 2);
    if (layer.set.classNames.size() > 1)
        label.prepend(QString::fromStdString(layer.set.className(box)).left(16) + ' ');
    paintTag(painter, label, theme::kept, rect, visible, tags);
}

void paintEach(QPainter& painter, const BoxLayer& layer, const std::vector<Index>& boxes, BoxStyle style,
               const QTransform& toView, const QRectF& visible) {
    const bool byFate = style == BoxStyle::Fates;
    // The more there are, the fainter each, so that a crowd still shows the photo beneath it.
    const double crowd = std::sqrt(static_cast<double>(boxes.size()) + 1);
    const double room = std::min(toView.mapRect(layer.extent).width() / 450, 2.0);
    const double opacity = std::clamp(room * (byFate ? 120 / (crowd * crowd) : 9 / crowd),
                                      std::min(0.02 + 30 / (crowd * crowd), 0.95), 0.95);
    const Qt::PenStyle removedLine = byFate && boxes.size() <= 200 ? Qt::DashLine : Qt::SolidLine;
    const auto onView = [&](Index box) { return trimmed(toView.mapRect(layer.rects[box]), visible); };
    std::vector<Index> kept;
    painter.setBrush(Qt::NoBrush);
    for (const Index box : boxes) {
        const BoxFate fate = layer.set.boxes[box].fate;
        const bool decided = byFate && !layer.isWaiting(box);
        if (decided && fate == BoxFate::Kept) {
            kept.push_back(box);
            continue;
        }
        const QColor colour = decided ? theme::colourOf(fate) : theme::candidate;
        const bool justRemoved = decided && layer.filter.round;
        painter.setPen(QPen(theme::faded(colour, justRemoved ? std::max(opacity, 0.5) : opacity),
                            boxes.size() <= 20 ? 2 : 1, removedLine));
        painter.drawRect(onView(box));
    }
    const bool roomy = visible.width() > 200 && kept.size() <= 300;
    painter.setPen(QPen(theme::kept, roomy ? 2 : 1, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    for (const Index box : kept) painter.drawRect(onView(box));
    painter.setFont(theme::sans(10, QFont::DemiBold));
    std::ranges::sort(kept, {}, [&](Index box) { return layer.set.boxes[box].round; });
    std::vector<QRectF> tags;
    for (const Index box : kept) {
        if (roomy && onView(box).width() >= 24) paintScore(painter, layer, box, onView(box), visible, tags);
    }
}

void paintDensity(QImage& onto, const BoxLayer& layer, bool (*counts)(BoxFate), QColor colour,
                  double opacity) {
    QTransform toImage =
        QTransform::fromScale(onto.width() / layer.extent.width(), onto.height() / layer.extent.height());
    toImage.translate(-layer.extent.left(), -layer.extent.top());
    BoxDensity density(onto.size());
    for (Index box = 0; box < std::ssize(layer.rects); ++box) {
        if (layer.isShown(box) &&
            counts(layer.isWaiting(box) ? BoxFate::NotReached : layer.set.boxes[box].fate))
            density.add(toImage.mapRect(layer.rects[box]));
    }
    QPainter(&onto).drawImage(0, 0, std::move(density).image(colour, opacity));
}

QImage overviewOf(const BoxLayer& layer, BoxStyle style, const std::stop_token& stop) {
    throwIfCancelled(stop);
    const QSize size = layer.extent.size().scaled(overviewSide, overviewSide, Qt::KeepAspectRatio).toSize();
    QImage image = pooledImage(size.expandedTo({1, 1}));
    image.fill(0);
    if (style == BoxStyle::Candidates) {
        paintDensity(
            image, layer, [](BoxFate) { return true; }, theme::candidate, 0.8);
    } else {
        paintDensity(
            image, layer, [](BoxFate fate) { return fate == BoxFate::Suppressed; }, theme::suppressed, 0.5);
        if (std::ssize(layer.set.kept) > mostKeptOverDensity) {
            paintDensity(
                image, layer, [](BoxFate fate) { return fate == BoxFate::Kept; }, theme::kept, 0.9);
        }
    }
    return image;
}

} // namespace

QString presenceName(Presence presence) {
    return std::array{"neither", "in both", "only here", "only there"}[static_cast<std::size_t>(presence)];
}

QPen presencePen(Presence presence) {
    if (presence == Presence::OnlyHere)
        return {theme::candidate, 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin};
    if (presence == Presence::OnlyThere)
        return {theme::suppressed, 3, Qt::DotLine, Qt::FlatCap, Qt::MiterJoin};
    return {theme::kept, 1};
}

Letterbox Letterbox::fitting(QSizeF image, double side) {
    const double gain = side / std::max(image.width(), image.height());
    return {gain, (side - image.width() * gain) / 2, (side - image.height() * gain) / 2};
}

std::optional<Letterbox> Letterbox::of(const Source& source) {
    const auto annotation = source.annotations.find("letterbox");
    if (annotation == source.annotations.end()) return std::nullopt;
    try {
        const Setting setting = parseSetting(annotation->second);
        const auto* numbers = std::get_if<std::vector<double>>(&setting);
        if (!numbers || numbers->size() != 3 || !((*numbers)[0] > 0)) return std::nullopt;
        return Letterbox{(*numbers)[0], (*numbers)[1], (*numbers)[2]};
    } catch (const Error&) {
        return std::nullopt; // Someone else's note under the same key.
    }
}

void Letterbox::annotate(Source& source) const {
    source.annotations["letterbox"] = settingJson(std::vector<double>{gain, padX, padY});
}

QTransform boxesToImage(const Source& source, bool normalised, QSizeF image) {
    const Letterbox fit = Letterbox::of(source).value_or(Letterbox{});
    QTransform transform = QTransform::fromScale(1 / fit.gain, 1 / fit.gain);
    transform.translate(-fit.padX, -fit.padY);
    if (normalised)
        transform.scale(image.width() * fit.gain + 2 * fit.padX, image.height() * fit.gain + 2 * fit.padY);
    return transform;
}

bool BoxLayer::isShown(Index box) const {
    const BoxRecord& record = set.boxes[box];
    if (rects[box].isNull() || record.fate != filter.fate.value_or(record.fate) ||
        record.classId != filter.classId.value_or(record.classId))
        return false;
    if (!presence.empty() && presence[box] == Presence::Neither) return false;
    if (filter.scoreOver && !(record.score > *filter.scoreOver)) return false;
    return !filter.round || record.fate == BoxFate::Kept || decidingRound(set, box) >= *filter.round;
}

bool BoxLayer::isWaiting(Index box) const {
    return filter.round && decidingRound(set, box) > *filter.round;
}

std::vector<Index> BoxLayer::boxesAt(QPointF point, double reach) const {
    const QRectF spot(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach));
    const auto onOutline = [&](Index box) { return !rects[box].contains(spot); };
    std::vector<Index> found;
    for (Index box = 0; box < std::ssize(rects); ++box) {
        if (touches(rects[box], spot) && isShown(box)) found.push_back(box);
    }
    // A click on an outline means that box, unless so many run there that none can have been aimed at.
    const bool aimed = std::ranges::count_if(found, onOutline) <= 3;
    const auto precedence = [&](Index box) {
        const BoxRecord& candidate = set.boxes[box];
        const bool agreed = presence.empty() || presence[box] == Presence::Both;
        return std::tuple(!(aimed && onOutline(box)), agreed, candidate.fate,
                          std::isnan(candidate.score) ? HUGE_VAL : -candidate.score, box);
    };
    const auto last = found.begin() + std::min<Index>(std::ssize(found), 200);
    std::ranges::partial_sort(found, last, {}, precedence);
    found.erase(last, found.end());
    return found;
}

std::shared_ptr<const BoxLayer> makeBoxLayer(BoxSet set, const QTransform& toImage,
                                             std::optional<QSizeF> image, const std::stop_token& stop,
                                             const BoxFilter& filter, std::vector<Presence> presence) {
    auto layer = std::make_shared<BoxLayer>();
    layer->set = std::move(set);
    layer->filter = filter;
    layer->presence = std::move(presence);
    layer->toImage = toImage;
    for (Index box = 0; box < std::ssize(layer->set.boxes) && layer->classes.size() < mostClassesListed;
         ++box) {
        const Index id = layer->set.boxes[box].classId;
        if (!layer->classes.contains(id)) layer->classes[id] = layer->set.className(box);
    }
    QRectF bounds;
    for (const BoxRecord& box : layer->set.boxes) bounds |= layer->rects.emplace_back(placed(box, toImage));
    const double margin = bounds.isNull() ? 1 : std::max(bounds.width(), bounds.height()) / 20;
    layer->extent = image ? QRectF({0, 0}, *image) : bounds.adjusted(-margin, -margin, margin, margin);
    if (std::ssize(layer->rects) > mostBoxesDrawn) {
        layer->overviews[0] = overviewOf(*layer, BoxStyle::Candidates, stop);
        if (layer->set.rules && layer->presence.empty())
            layer->overviews[1] = overviewOf(*layer, BoxStyle::Fates, stop);
    }
    return layer;
}

void paintBoxes(QPainter& painter, const BoxLayer& layer, BoxStyle style, const QTransform& toView,
                const QRectF& visible) {
    if (style == BoxStyle::PickedOnly) return;
    const QRectF window = toView.inverted().mapRect(visible);
    std::vector<Index> shown;
    for (Index box = 0; box < std::ssize(layer.rects) && std::ssize(shown) <= mostBoxesDrawn; ++box) {
        if (touches(layer.rects[box], window) && layer.isShown(box)) shown.push_back(box);
    }
    painter.save();
    if (std::ssize(shown) > mostBoxesDrawn) {
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(toView.mapRect(layer.extent), layer.overviews[static_cast<std::size_t>(style)]);
        shown.clear();
        if (style == BoxStyle::Fates && std::ssize(layer.set.kept) <= mostKeptOverDensity)
            shown = layer.set.kept;
        for (Index box = 0; box < std::ssize(layer.presence) && std::ssize(shown) < mostBoxesDrawn; ++box) {
            if (layer.presence[box] > Presence::Both && touches(layer.rects[box], window))
                shown.push_back(box);
        }
        std::erase_if(shown, [&](Index box) { return !layer.isShown(box); });
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
    layer.presence.empty() ? paintEach(painter, layer, shown, style, toView, visible)
                           : paintPresence(painter, layer, shown, toView, visible);
    painter.restore();
}

void paintFileReading(QPainter& painter, const BoxLayer& layer, BoxStyle style, Index picked,
                      const QTransform& toView, const QRectF& visible) {
    if (style != BoxStyle::PickedOnly) paintBoxes(painter, layer, BoxStyle::Candidates, toView, visible);
    if (!layer.has(picked)) return;
    painter.setBrush(theme::faded(theme::candidate, 0.25));
    painter.setPen(QPen(theme::candidate, 3, Qt::DotLine));
    painter.drawRect(trimmed(toView.mapRect(layer.rects[picked]), visible));
}

void paintPickedBox(QPainter& painter, const BoxLayer& layer, Index box, const QTransform& toView) {
    if (!layer.has(box)) return;
    const auto outline = [&](Index which, QColor colour, Qt::PenStyle line) {
        const QRectF rect = trimmed(toView.mapRect(layer.rects[which]), painter.clipBoundingRect());
        painter.setPen(QPen(theme::faded(Qt::black, 0.7), 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.drawRect(rect);
        painter.setPen(QPen(colour, 2, line, Qt::FlatCap, Qt::MiterJoin));
        painter.drawRect(rect);
    };
    const BoxRecord& picked = layer.set.boxes[box];
    painter.setBrush(Qt::NoBrush);
    if (layer.has(picked.suppressor)) outline(picked.suppressor, Qt::white, Qt::SolidLine);
    if (picked.fate == BoxFate::Kept) {
        outline(box, Qt::white, Qt::SolidLine);
    } else {
        outline(box, picked.fate == BoxFate::Suppressed ? theme::suppressed : QColor(Qt::white),
                Qt::DashLine);
    }
}

} // namespace loupe
