#pragma once

#include <QImage>
#include <QTransform>

#include "engine/analysis/box_facts.h"

namespace loupe {

/// More than this are drawn as a density.
inline constexpr Index mostBoxesDrawn = 4000;
/// Up to this many kept boxes are still drawn one by one when the rest are too many.
inline constexpr Index mostKeptOverDensity = 1000;

enum class BoxStyle { Candidates, Fates, PickedOnly };

/// Who keeps a box, in a comparison.
enum class Presence : std::uint8_t { Neither, Both, OnlyHere, OnlyThere };

QString presenceName(Presence presence);

/// Unlike QRectF::intersects, this counts a box with no area.
bool touches(const QRectF& a, const QRectF& b);

/// Which boxes of an nms step are shown.
struct BoxFilter {
    /// The state just after this round: what it kept and removed, and what is still waiting.
    std::optional<Index> round;
    std::optional<BoxFate> fate;
    std::optional<Index> classId;
    std::optional<double> scoreOver;
};

/// Boxes placed on an image.
struct BoxLayer {
    BoxSet set;
    BoxFilter filter;
    /// For each box in a comparison, where it takes the place of the fate. Otherwise empty.
    std::vector<Presence> presence;
    /// The name of each class present, up to as many as a menu can list.
    std::map<Index, std::string> classes;
    /// From the boxes' own numbers to the image's pixels.
    QTransform toImage;
    /// In the image's pixels. Null for a box that is not finite.
    std::vector<QRectF> rects;
    /// The image, or the boxes' own bounds when there is none.
    QRectF extent;
    /// Drawn ahead of time over `extent` for each style, when there are too many boxes to draw at each pan.
    std::array<QImage, 2> overviews;

    bool has(Index box) const { return box >= 0 && box < std::ssize(rects); }
    bool isShown(Index box) const;
    /// Not yet decided by the filter's round.
    bool isWaiting(Index box) const;
    /// The boxes at a point, in the order that repeated clicks pick them. `reach` is in image pixels.
    std::vector<Index> boxesAt(QPointF point, double reach) const;
};

/// Heavy; throws Cancelled.
std::shared_ptr<const BoxLayer> makeBoxLayer(BoxSet set, const QTransform& toImage,
                                             std::optional<QSizeF> image, const std::stop_token& stop = {},
                                             const BoxFilter& filter = {},
                                             std::vector<Presence> presence = {});

} // namespace loupe
