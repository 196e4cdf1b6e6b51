#pragma once

#include <QImage>
#include <QPolygonF>
#include <QTransform>

#include "engine/boxes/objects.h"
#include "engine/boxes/resolve.h"

namespace loupe {

/// More boxes than this are drawn as a density.
inline constexpr Index mostBoxesDrawn = 4000;
/// Up to this many kept boxes are still drawn one by one when the rest are too many.
inline constexpr Index mostKeptOverDensity = 1000;

/// Answers are drawn as kept boxes are, with no step's decisions behind them.
enum class BoxStyle { Candidates, Fates, PickedOnly, Answers };

/// A presence says which sides of a comparison keep a box.
enum class Presence : std::uint8_t { Neither, Both, OnlyHere, OnlyThere };

struct SideNames {
    QString onlyHere = "only in this experiment", onlyThere = "only on the other side";
    /// These are short enough for a tag on a box.
    QString hereTag = "this", thereTag = "other";

    QString of(Presence presence) const;
};

/// Unlike QRectF::intersects, this counts a box with no area.
bool touches(const QRectF& a, const QRectF& b);

/// Holds boxes with their places on an image.
struct PlacedBoxes : ResolvedBoxes {
    BoxFilterState filter;
    /// In a comparison each box has a presence, which takes the place of its fate. Otherwise this is empty.
    std::vector<Presence> presence;
    /// These say in a legend what it means that only here, and only there, keeps a box.
    SideNames sides;
    /// These are set if the candidates could be grouped. With `isGrouped`, an object is drawn as its best
    /// box.
    std::optional<BoxObjects> objects;
    std::vector<BoxObject> removedWhole;
    bool isGrouped = false;
    /// This holds the name of each class present, up to as many as a menu can list.
    std::map<Index, std::string> classes;
    /// This maps the boxes' own numbers to the image's pixels.
    QTransform toImage;
    /// These are in the image's pixels. A box that is not finite has a null one.
    std::vector<QRectF> rects;
    /// The extent is the image, or the boxes' own bounds when there is none.
    QRectF extent;
    /// Each box that stands for an object which no step kept has a flag here.
    std::vector<bool> standsForLost;
    /// These are drawn ahead of time over `extent` for each style, when there are too many boxes to draw at
    /// each pan.
    std::array<QImage, 2> overviews;

    bool has(std::optional<Index> box) const { return box && *box >= 0 && *box < std::ssize(rects); }
    /// Returns its corners and score, unless one of them is not finite.
    std::optional<std::array<double, 5>> numbersOf(Index box) const;
    /// Returns the box that has these numbers now, and tries `formerly` first.
    std::optional<Index> findAgain(const std::array<double, 5>& numbers, Index formerly) const;
    /// Returns its four corners in the image's pixels, turned or not.
    QPolygonF outlineOf(Index box) const;
    /// A box that no step has decided on counts as kept.
    BoxDecision decisionOn(Index box) const { return decisions ? decisions->boxes[box] : BoxDecision{}; }
    /// Returns the boxes that a step kept, in the order chosen.
    const std::vector<Index>& kept() const;
    /// Returns whether the filter and the legend let it be drawn among the fates.
    bool isShown(Index box) const;
    /// Returns whether it is drawn among the candidates, where no fate is hidden.
    bool isListed(Index box) const;
    /// Returns whether it is left out as a copy of another, or as too faint to be an object.
    bool isGroupedAway(Index box) const;
    bool passesFilter(Index box) const;
    /// Returns whether the box is still undecided after the filter's round.
    bool isWaiting(Index box) const;
    /// Returns the boxes at a point, in the order that repeated clicks pick them. `reach` is in image pixels.
    std::vector<Index> boxesAt(QPointF point, double reach) const;
};

/// Without an image, the boxes keep their own numbers. This blocks, and throws Cancelled.
std::shared_ptr<const PlacedBoxes> placeBoxes(ResolvedBoxes boxes, std::optional<QSizeF> image,
                                              const std::stop_token& stop = {},
                                              const BoxFilterState& filter = {},
                                              std::vector<Presence> presence = {},
                                              const SideNames& sides = {});

} // namespace loupe
