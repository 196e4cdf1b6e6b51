#pragma once

#include <algorithm>
#include "kernels/shape.h"

namespace loupe {

/// A walk says where each element of a result is found in its operands. Broadcasts, transposes and slices are
/// all walks.
struct Walk {
    static constexpr std::size_t maxOperands = 3;

    /// There is at least one axis. Neighbouring axes that every operand crosses evenly are merged.
    Shape extents;
    /// Each operand has its strides, in elements, which are 0 where it is broadcast.
    std::vector<Shape> strides;

    static Walk strided(const Shape& result, const std::vector<Shape>& operandStrides);
    /// Broadcasts as NumPy does. The shapes must fit `result`.
    static Walk broadcast(const Shape& result, const std::vector<Shape>& operandShapes);

    Index count() const { return elementCount(extents); }
    Index offset(std::size_t operand, Index element) const;
    bool isDense(std::size_t operand) const { return strides[operand] == stridesOf(extents); }
    bool isScalar(std::size_t operand) const {
        return std::ranges::all_of(strides[operand], [](Index stride) { return stride == 0; });
    }
};

} // namespace loupe
