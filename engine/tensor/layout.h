#pragma once

#include "kernels/shape.h"

namespace loupe {

/// Returns whether the last three axes are more likely channels, rows and columns than rows, columns and
/// channels.
inline bool looksChannelsFirst(const Shape& shape) {
    if (shape.size() < 3 || shape.back() <= 4) return false;
    const Index first = shape[shape.size() - 3];
    const Index second = shape[shape.size() - 2];
    return (first <= 4 && second > 4) || (second == shape.back() && first != second);
}

} // namespace loupe
