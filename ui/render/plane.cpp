#include "ui/render/plane.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/tensor/layout.h"

namespace loupe {

std::string keyOf(const SliceState& slice) {
    return fmt::format("{} {} {}", slice.batch, slice.channel ? std::to_string(*slice.channel) : "",
                       slice.channelsFirst ? std::to_string(*slice.channelsFirst) : "");
}

Plane::Plane(const Shape& tensorShape, SliceState slice) : shape(tensorShape) {
    const std::size_t rank = shape.size();
    if (rank == 1) {
        columns = std::min<Index>(shape[0], 10);
        while (columns * columns * 10 < shape[0]) columns *= 10;
        rows = divideUp(shape[0], std::max<Index>(columns, 1));
    } else if (rank == 2) {
        rows = shape[0];
        columns = shape[1];
    } else if (rank > 2) {
        const Index* last = &shape[rank - 3];
        channelsFirst = slice.channelsFirst.value_or(looksChannelsFirst(shape));
        rows = last[channelsFirst ? 1 : 0];
        columns = last[channelsFirst ? 2 : 1];
        channels = last[channelsFirst ? 0 : 2];
        batches = elementCount(shape, 0, rank - 3);
    }
    batch = std::max<Index>(std::min(slice.batch, batches - 1), 0);
    firstChannel = std::max<Index>(std::min(slice.channel.value_or(0), channels - 1), 0);
    if (!slice.channel && (channels == 3 || channels == 4)) shownChannels = channels;
}

Index Plane::indexAt(Index row, Index column, Index channel) const {
    const Index channelStride = channelsFirst ? rows * columns : 1;
    return batch * rows * columns * channels + (row * columns + column) * columnStride() +
           (firstChannel + channel) * channelStride;
}

Index Plane::lengthOf(Index row) const {
    return shape.size() == 1 ? std::min(columns, shape[0] - row * columns) : columns;
}

bool Plane::contains(QPoint pixel) const {
    return pixel.y() >= 0 && pixel.y() < rows && pixel.x() >= 0 && pixel.x() < lengthOf(pixel.y());
}

std::optional<QPoint> Plane::pixelOf(Index index) const {
    const Index area = rows * columns;
    if (index / (area * channels) != batch) return std::nullopt;
    index %= area * channels;
    const Index channel = channelsFirst ? index / area : index % channels;
    if (channel < firstChannel || channel >= firstChannel + shownChannels) return std::nullopt;
    const Index pixel = channelsFirst ? index % area : index / channels;
    return QPoint(static_cast<int>(pixel % columns), static_cast<int>(pixel / columns));
}

QRect Plane::areaOf(const Shape& first, const Shape& end) const {
    Shape last = end;
    for (std::size_t axis = 0; axis < last.size(); ++axis) {
        if (--last[axis] < first[axis]) return {};
    }
    const auto pixel = [&](const Shape& at) {
        const Index index = flatIndex(shape, at) / columnStride() % (rows * columns);
        return QPoint(static_cast<int>(index % columns), static_cast<int>(index / columns));
    };
    return {pixel(first), pixel(last)};
}

std::pair<Shape, Shape> Plane::blockOf(const QRect& area) const {
    // The rows of a wrapped vector are not an axis, so only the first of them can be part of a block.
    const Index bottom = shape.size() == 1 ? area.top() : area.bottom();
    const Index right = std::min<Index>(area.right(), lengthOf(bottom) - 1);
    Shape end = indexOf(shape, indexAt(bottom, right, shownChannels - 1));
    for (Index& index : end) ++index;
    return {indexOf(shape, indexAt(area.top(), area.left())), end};
}

} // namespace loupe
