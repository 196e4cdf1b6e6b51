#pragma once

#include <QRect>
#include <optional>
#include <string>

#include "kernels/shape.h"

namespace loupe {

/// Which part of a tensor to show. Values past the end mean the last.
struct PlaneChoice {
    Index batch = 0;
    /// -1 for colour where there are three or four channels, and else for the first.
    Index channel = -1;
    /// Guessed from the shape, if not given.
    std::optional<bool> channelsFirst;

    bool operator==(const PlaneChoice&) const = default;
    /// For the key of a cache.
    std::string key() const;
};

/// A tensor of any rank laid out as an image. Axes before the image's count as one batch axis,
/// and a long vector is wrapped into rows.
struct Plane {
    Plane() = default;
    Plane(const Shape& tensorShape, PlaneChoice slice);

    Shape shape;
    Index rows = 1;
    Index columns = 1;
    Index channels = 1;
    Index batches = 1;
    bool channelsFirst = false;
    Index batch = 0;
    /// The channels shown.
    Index firstChannel = 0;
    Index shownChannels = 1;

    Index columnStride() const { return channelsFirst ? 1 : channels; }
    /// The element of one of the channels shown, counted from the first of them.
    Index indexAt(Index row, Index column, Index channel = 0) const;
    /// Less than `columns` only in the last row of a wrapped vector.
    Index lengthOf(Index row) const;
    bool contains(QPoint pixel) const;
    /// Nothing for an element in another batch or channel.
    std::optional<QPoint> pixelOf(Index index) const;

    /// Between pixels and a block of the tensor, given as its first index and its end. Null for an empty
    /// block.
    QRect areaOf(const Shape& first, const Shape& end) const;
    /// In the batch and the channels shown.
    std::pair<Shape, Shape> blockOf(const QRect& area) const;
};

} // namespace loupe
