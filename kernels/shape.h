#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace loupe {

using Index = std::int64_t;
using Shape = std::vector<Index>;

inline constexpr int maxRank = 8;
inline constexpr Index maxElements = 2147483647;

/// Returns the product of the extents of axes [first, last).
inline Index elementCount(const Shape& shape, std::size_t first = 0, std::size_t last = SIZE_MAX) {
    // The product is unsigned, since the other extents of an empty tensor may multiply to anything.
    std::uint64_t count = 1;
    for (std::size_t axis = first; axis < shape.size() && axis < last; ++axis) count *= shape[axis];
    return static_cast<Index>(count);
}

/// Returns row-major strides, in elements.
inline Shape stridesOf(const Shape& shape) {
    Shape strides(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] = elementCount(shape, axis + 1);
    return strides;
}

/// These convert between an element's coordinates and its place in row-major order.
inline Index flatIndex(const Shape& shape, const Shape& at) {
    Index flat = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + at[axis];
    return flat;
}

inline Shape indexOf(const Shape& shape, Index flat) {
    Shape at(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        at[axis] = flat % shape[axis];
        flat /= shape[axis];
    }
    return at;
}

/// `count` must not be negative.
constexpr Index divideUp(Index count, Index divisor) {
    return (count + divisor - 1) / divisor;
}

} // namespace loupe
