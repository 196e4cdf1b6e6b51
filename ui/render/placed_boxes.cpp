#include "ui/render/placed_boxes.h"

#include <QPainter>
#include <cmath>

#include "ui/common/theme.h"
#include "ui/render/box_density.h"

namespace loupe {
namespace {

constexpr double overviewSide = 1024;
constexpr std::size_t mostClassesListed = 200;

/// Returns 0 for a box that was dropped before the first round, and past the last for one that was never
/// reached.
Index decidingRound(const PlacedBoxes& placed, Index box) {
    BoxDecision decision = placed.decisionOn(box);
    while (decision.fate == Fate::Suppressed && decision.suppressor)
        decision = placed.decisionOn(*decision.suppressor);
    return decision.fate == Fate::NotReached ? std::ssize(placed.kept()) + 1 : decision.round;
}

QRectF rectOnImage(const BoxRecord& box, const QTransform& toImage) {
    if (!std::ranges::all_of(box.corners, [](double value) { return std::abs(value) < 1e12; })) return {};
    const auto& [x1, y1, x2, y2] = box.corners;
    return QRectF(toImage.map(QPointF(x1, y1)), toImage.map(QPointF(x2, y2))).normalized();
}

void paintDensity(QImage& onto, const PlacedBoxes& placed, bool (*counts)(Fate), QColor colour,
                  double opacity) {
    QTransform toImage =
        QTransform::fromScale(onto.width() / placed.extent.width(), onto.height() / placed.extent.height());
    toImage.translate(-placed.extent.left(), -placed.extent.top());
    BoxDensity density(onto.size());
    for (Index box = 0; box < std::ssize(placed.rects); ++box) {
        if (placed.isShown(box) &&
            counts(placed.isWaiting(box) ? Fate::NotReached : placed.decisionOn(box).fate))
            density.add(toImage.mapRect(placed.rects[box]));
    }
    QPainter(&onto).drawImage(0, 0, std::move(density).image(colour, opacity));
}

QImage overviewOf(const PlacedBoxes& placed, BoxStyle style, const std::stop_token& stop) {
    throwIfCancelled(stop);
    const QSize size = placed.extent.size().scaled(overviewSide, overviewSide, Qt::KeepAspectRatio).toSize();
    QImage image = pooledImage(size.expandedTo({1, 1}));
    image.fill(0);
    if (style == BoxStyle::Candidates) {
        paintDensity(
            image, placed, [](Fate) { return true; }, theme::candidate, 0.8);
    } else {
        paintDensity(
            image, placed, [](Fate fate) { return fate == Fate::Suppressed; }, theme::suppressed, 0.5);
        if (std::ssize(placed.kept()) > mostKeptOverDensity) {
            paintDensity(
                image, placed, [](Fate fate) { return fate == Fate::Kept; }, theme::kept, 0.9);
        }
    }
    return image;
}

void findObjects(PlacedBoxes& placed) {
    constexpr Index fewestCopiesThatClutter = 20;
    placed.objects = groupIntoObjects(placed.set);
    if (!placed.objects) return;
    const BoxObjects& found = *placed.objects;
    // Rounds and a single fate are about candidates, one by one.
    placed.isGrouped = !placed.filter.round && !placed.filter.fate &&
                       placed.filter.grouped.value_or(placed.set.size() - std::ssize(found.objects) >=
                                                      fewestCopiesThatClutter);
    if (!placed.decisions) return;
    placed.removedWhole = found.removedWhole(*placed.decisions);
    placed.standsForLost.resize(placed.set.boxes.size());
    for (const BoxObject& object : found.objects) placed.standsForLost[object.best] = true;
    for (const Index box : placed.kept()) {
        if (found.objectOf[box] >= 0) placed.standsForLost[found.objects[found.objectOf[box]].best] = false;
    }
}

} // namespace

bool touches(const QRectF& a, const QRectF& b) {
    return a.left() <= b.right() && b.left() <= a.right() && a.top() <= b.bottom() && b.top() <= a.bottom();
}

QString SideNames::of(Presence presence) const {
    return QStringList{"neither", "in both", onlyHere, onlyThere}[static_cast<qsizetype>(presence)];
}

const std::vector<Index>& PlacedBoxes::kept() const {
    static const std::vector<Index> none;
    return decisions ? decisions->kept : none;
}

std::optional<std::array<double, 5>> PlacedBoxes::numbersOf(Index box) const {
    const auto& [x1, y1, x2, y2] = set.boxes[box].corners;
    const std::array numbers{x1, y1, x2, y2, set.boxes[box].score};
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        return std::nullopt;
    return numbers;
}

std::optional<Index> PlacedBoxes::findAgain(const std::array<double, 5>& numbers, Index formerly) const {
    const auto isIt = [&](Index box) {
        // Backends may differ in the last bits.
        const auto own = numbersOf(box);
        return own && std::ranges::equal(*own, numbers, [](double a, double b) {
                   return std::abs(a - b) <= 1e-5 * std::max(std::abs(a), 1.0);
               });
    };
    if (has(formerly) && isIt(formerly)) return formerly;
    for (Index box = 0; box < set.size(); ++box) {
        if (isIt(box)) return box;
    }
    return std::nullopt;
}

QPolygonF PlacedBoxes::outlineOf(Index box) const {
    const QRectF& rect = rects[box];
    if (!set.isTurned(box) || rect.isNull())
        return QList{rect.topLeft(), rect.topRight(), rect.bottomRight(), rect.bottomLeft()};
    QPolygonF outline;
    for (std::size_t k = 0; k < 8; k += 2)
        outline << toImage.map(QPointF(set.outlines[box][k], set.outlines[box][k + 1]));
    return outline;
}

bool PlacedBoxes::isShown(Index box) const {
    const Fate fate = decisionOn(box).fate;
    if (decisions && (filter.hidden.at(static_cast<std::size_t>(fate)) ||
                      (isGrouped && fate != Fate::Kept && !standsForLost[box])))
        return false;
    return passesFilter(box) && (decisions || !isGroupedAway(box));
}

bool PlacedBoxes::isListed(Index box) const {
    return passesFilter(box) && !isGroupedAway(box);
}

bool PlacedBoxes::passesFilter(Index box) const {
    const Fate fate = decisionOn(box).fate;
    const BoxRecord& record = set.boxes[box];
    if (rects[box].isNull() || fate != filter.fate.value_or(fate) ||
        record.classId != filter.classId.value_or(record.classId))
        return false;
    if (!presence.empty() && presence[box] == Presence::Neither) return false;
    if (filter.scoreOver && !(record.score > *filter.scoreOver)) return false;
    return !filter.round || fate == Fate::Kept || decidingRound(*this, box) >= *filter.round;
}

bool PlacedBoxes::isGroupedAway(Index box) const {
    return isGrouped && !objects.value().leads(box);
}

bool PlacedBoxes::isWaiting(Index box) const {
    return filter.round && decidingRound(*this, box) > *filter.round;
}

std::vector<Index> PlacedBoxes::boxesAt(QPointF point, double reach) const {
    const QRectF spot(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach));
    const auto onOutline = [&](Index box) {
        if (!set.isTurned(box)) return !rects[box].contains(spot);
        const QPolygonF outline = outlineOf(box);
        return !std::ranges::all_of(
            QPolygonF(spot), [&](QPointF corner) { return outline.containsPoint(corner, Qt::OddEvenFill); });
    };
    std::vector<Index> found;
    for (Index box = 0; box < std::ssize(rects); ++box) {
        if (touches(rects[box], spot) && (isGrouped ? passesFilter(box) : isShown(box)) &&
            (!set.isTurned(box) || outlineOf(box).intersects(spot)))
            found.push_back(box);
    }
    // A click on an outline means that box, unless so many run there that none can have been aimed at.
    const bool aimed =
        std::ranges::count_if(found, [&](Index box) { return isShown(box) && onOutline(box); }) <= 3;
    const auto precedence = [&](Index box) {
        const BoxRecord& candidate = set.boxes[box];
        const bool agreed = presence.empty() || presence[box] == Presence::Both;
        const QRectF& rect = rects[box];
        // Among objects, a click means the one whose middle it is nearest, kept or not. Their copies follow.
        const double pull =
            isGrouped && isShown(box)
                ? pullOn(point.x(), point.y(), {rect.left(), rect.top(), rect.right(), rect.bottom()},
                         candidate.score)
                : 0;
        return std::tuple(!isShown(box), !(aimed && isShown(box) && onOutline(box)), agreed, -pull,
                          decisionOn(box).fate, std::isnan(candidate.score) ? HUGE_VAL : -candidate.score,
                          box);
    };
    const auto last = found.begin() + std::min<Index>(std::ssize(found), 200);
    std::ranges::partial_sort(found, last, {}, precedence);
    found.erase(last, found.end());
    return found;
}

std::shared_ptr<const PlacedBoxes> placeBoxes(ResolvedBoxes boxes, std::optional<QSizeF> image,
                                              const std::stop_token& stop, const BoxFilterState& filter,
                                              std::vector<Presence> presence, const SideNames& sides) {
    auto placed = std::make_shared<PlacedBoxes>();
    static_cast<ResolvedBoxes&>(*placed) = std::move(boxes);
    placed->filter = filter;
    placed->presence = std::move(presence);
    placed->sides = sides;
    if (placed->presence.empty() && placed->source != BoxSource::Listed && placed->set.hasScores)
        findObjects(*placed);
    if (image) {
        const auto [left, top, right, bottom] = placed->set.frame.toPixels({0, 0, 1, 1});
        placed->toImage = QTransform(right - left, 0, 0, bottom - top, left, top);
    }
    for (Index box = 0; box < std::ssize(placed->set.boxes) && placed->classes.size() < mostClassesListed;
         ++box) {
        const Index id = placed->set.boxes[box].classId;
        if (!placed->classes.contains(id)) placed->classes[id] = placed->set.className(box);
    }
    QRectF bounds;
    for (const BoxRecord& box : placed->set.boxes)
        bounds |= placed->rects.emplace_back(rectOnImage(box, placed->toImage));
    const double margin = bounds.isNull() ? 1 : std::max(bounds.width(), bounds.height()) / 20;
    placed->extent = image ? QRectF({0, 0}, *image) : bounds.adjusted(-margin, -margin, margin, margin);
    if (std::ssize(placed->rects) > mostBoxesDrawn &&
        !(placed->isGrouped &&
          std::ssize(placed->kept()) + std::ssize(placed->objects->objects) <= mostBoxesDrawn)) {
        placed->overviews[0] = overviewOf(*placed, BoxStyle::Candidates, stop);
        if (placed->decisions && placed->presence.empty())
            placed->overviews[1] = overviewOf(*placed, BoxStyle::Fates, stop);
    }
    return placed;
}

} // namespace loupe
