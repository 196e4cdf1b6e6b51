#pragma once

#include <cmath>
#include <type_traits>

#include "engine/op_api/attribute.h"
#include "kernels/kernel.h"

namespace loupe::ops::top_k {

/// x is taken as [outer, extent, inner], and each of its lines along the middle axis is ranked.
struct Ranking {
    DType dtype = DType::Float32;
    std::size_t axis = 0;
    Index outer = 1;
    Index extent = 0;
    Index inner = 1;
    Index k = 0;
    bool largest = true;

    /// Returns the flat index in x of an entry of one line.
    Index placeOf(Index line, Index entry) const {
        return (line / inner * extent + entry) * inner + line % inner;
    }
};

/// Throws Error if the axis or k does not fit the shape.
Ranking rankingOf(const Attributes& attrs, DType dtype, const Shape& shape);

/// NaN is above every number, and equal to another NaN.
template <class T>
bool isAbove(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(a)) return !std::isnan(b);
    }
    return a > b;
}

template <class T>
struct Entry {
    T value;
    Index index;

    bool tiesWith(const Entry& other) const {
        return !isAbove(value, other.value) && !isAbove(other.value, value);
    }
    bool goesBefore(const Entry& other, bool largest) const {
        return tiesWith(other) ? index < other.index : isAbove(value, other.value) == largest;
    }
};

/// Returns a dtype that the kernel takes and that holds every value of this one.
DType rankedDTypeOf(DType dtype);

/// Returns the int64 indices along the axis, as [outer, k, inner].
Buffer chooseIndices(const Context& context, const Ranking& ranking, const Buffer& x);
inline constexpr auto topKKernel = hostKernel("top_k", chooseIndices);

} // namespace loupe::ops::top_k
