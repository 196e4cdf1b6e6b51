#include "ui/render/box_layer.h"

#include <QPainter>
#include <cmath>

#include "ui/render/box_density.h"
#include "ui/render/theme.h"

namespace loupe {
namespace {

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

bool touches(const QRectF& a, const QRectF& b) {
    return a.left() <= b.right() && b.left() <= a.right() && a.top() <= b.bottom() && b.top() <= a.bottom();
}

QString presenceName(Presence presence) {
    return std::array{"neither", "in both", "only here", "only there"}[static_cast<std::size_t>(presence)];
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

} // namespace loupe
