#pragma once

#include <QRect>
#include <optional>
#include <string>

#include "engine/graph/view_state.h"
#include "kernels/shape.h"

namespace loupe {

/// Returns a text for the key of a cache.
std::string keyOf(const SliceState& slice);

/// A plane lays a tensor of any rank out as an image. Axes before the image's count as one batch axis, and a
/// long vector is wrapped into rows.
struct Plane {
    Plane() = default;
    /// A batch or a channel past the end means the last.
    Plane(const Shape& tensorShape, SliceState slice);

    Shape shape;
    Index rows = 1;
    Index columns = 1;
    Index channels = 1;
    Index batches = 1;
    bool channelsFirst = false;
    Index batch = 0;
    /// These say which channels are shown.
    Index firstChannel = 0;
    Index shownChannels = 1;

    Index columnStride() const { return channelsFirst ? 1 : channels; }
    /// Returns the element of one of the channels shown, counted from the first of them.
    Index indexAt(Index row, Index column, Index channel = 0) const;
    /// Returns less than `columns` only for the last row of a wrapped vector.
    Index lengthOf(Index row) const;
    bool contains(QPoint pixel) const;
    /// Returns nothing for an element in another batch or channel.
    std::optional<QPoint> pixelOf(Index index) const;

    /// Returns the pixels of a block of the tensor, given as its first index and its end. An empty block has
    /// a null area.
    QRect areaOf(const Shape& first, const Shape& end) const;
    /// Returns the block that an area covers, in the batch and the channels shown.
    std::pair<Shape, Shape> blockOf(const QRect& area) const;
};

} // namespace loupe
