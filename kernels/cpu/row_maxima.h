#pragma once

#include <span>

#include "kernels/dtype.h"
#include "kernels/shape.h"

// The two vector loops of a flat dilation. Both may read up to a Buffer's slack past their sources.
namespace loupe::cpu {

/// How a pixel becomes what it offers to a window. Each is the bits of one lane.
struct Staging {
    std::uint64_t flip = 0;
    std::uint64_t weight = 0;
    /// Where the maximum starts. It replaces NaN and whatever is not above it.
    std::uint64_t start = 0;
};

struct RowLoops {
    /// Writes exactly `bytes`.
    void (*stage)(const Staging& staging, const char* pixels, char* target, Index bytes);
    /// The maximum of the sources, in which the earliest of equals stays, with the bits of `flip` flipped.
    /// Writes exactly `bytes`. The target may be one of the sources.
    void (*maximum)(std::span<const char* const> sources, std::uint64_t flip, char* target, Index bytes);
};

/// For uint8, int16, int32, int64, float32 or float64.
RowLoops rowLoopsFor(DType lanes);

} // namespace loupe::cpu
