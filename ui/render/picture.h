#pragma once

#include <QImage>

#include "engine/io/load.h"
#include "ui/render/colour_scale.h"
#include "ui/render/plane.h"

namespace loupe {

class Tiles;

/// Gives a colour for each whole number from `firstCode` up.
struct CodeColours {
    Index firstCode = 0;
    std::vector<QRgb> colours;
    /// Of the channels shown together, the highest code decides and not the first.
    bool highestWins = false;
    /// Where codes have names, the pointer's readout gives those.
    QStringList names;
};

struct PictureStyle {
    SliceState slice;
    Tone tone = Tone::Intensity;
    /// A larger plane is sampled, and drawn from tiles when it is zoomed in on.
    Index longestSide = 4096;
    /// If set, elements that are not zero take this colour and the rest are clear.
    std::optional<QRgb> stencil;
    /// The file supplies the palette, if it has one.
    std::shared_ptr<const LoadedFile> file;
    std::optional<CodeColours> codes;
    ColourChoice colours;
};

/// A picture is a plane of a tensor in colours, ready to paint at any zoom.
struct Picture {
    Tensor tensor;
    Plane plane;
    Statistics statistics;
    ColourScale scale;
    /// The colour bar and its histogram span these values. The scale's own range lies within.
    std::pair<double, double> span;
    std::vector<Index> histogram;
    bool hasPalette = false;
    PictureStyle style;
    /// The first level holds one pixel in this many, each way. It is a power of two.
    Index sampling = 1;
    /// Each level is half the size of the one before.
    std::vector<QImage> levels;
    /// Tiles hold the detail that the first level lacks. The pointer is null if it lacks none.
    std::shared_ptr<Tiles> tiles;

    QSizeF size() const { return {static_cast<double>(plane.columns), static_cast<double>(plane.rows)}; }
    /// Returns the stored value of each channel shown, exactly.
    QStringList valuesAt(QPoint pixel) const;
    /// Colours part of the plane with one pixel kept in `step`, each way. `part` counts those kept.
    QImage colourPart(const QRect& part, Index step, const std::stop_token& stop = {}) const;
    QSize sizeAt(Index step) const;
};

/// Returns the pixels that are not zero, unless there are more than `most`. So few would be lost in a reduced
/// picture.
std::vector<QRectF> sparseMarks(const Picture& picture, Index most);

/// The tensor must not be empty. This blocks, and throws Cancelled.
std::shared_ptr<const Picture> makePicture(const Tensor& tensor, const PictureStyle& style,
                                           const std::stop_token& stop = {});

} // namespace loupe
