#pragma once

#include <QImage>
#include <QPen>
#include <QTransform>

#include "engine/analysis/box_facts.h"

class QPainter;

namespace loupe {

/// How a detector fitted the image into its own square: image = (box − padding) / gain.
/// It moves boxes for drawing only, so the arithmetic being debugged stays the file's own.
struct Letterbox {
    double gain = 1;
    double padX = 0;
    double padY = 0;

    /// The usual fit, centred in a square of `side` pixels.
    static Letterbox fitting(QSizeF image, double side);
    /// From an input's "letterbox" annotation, [gain, x, y].
    static std::optional<Letterbox> of(const Source& source);
    void annotate(Source& source) const;
};

/// From the numbers in a box file to the pixels of an image.
QTransform boxesToImage(const Source& source, bool normalised, QSizeF image);

enum class BoxStyle { Candidates, Fates, PickedOnly };

/// Who keeps a box, in a comparison.
enum class Presence : std::uint8_t { Neither, Both, OnlyHere, OnlyThere };

QString presenceName(Presence presence);
QPen presencePen(Presence presence);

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

/// `toView` takes image pixels to the painter's coordinates, of which only `visible` shows.
void paintBoxes(QPainter& painter, const BoxLayer& layer, BoxStyle style, const QTransform& toView,
                const QRectF& visible);
/// The same boxes as their file describes them, where the step reads those numbers another way.
void paintFileReading(QPainter& painter, const BoxLayer& layer, BoxStyle style, Index picked,
                      const QTransform& toView, const QRectF& visible);
/// One box, and the one that removed it.
void paintPickedBox(QPainter& painter, const BoxLayer& layer, Index box, const QTransform& toView);

} // namespace loupe
