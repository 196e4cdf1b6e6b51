#pragma once

#include <span>

#include "kernels/flat_filter.h"

// The vector loops of a flat dilation. They may read up to a Buffer's slack past their sources.
namespace loupe::cpu {

struct RowLoops {
    /// Writes exactly `bytes`.
    void (*stage)(const Staging& staging, const char* pixels, char* target, Index bytes);
    /// The maximum of the sources, in which the earliest of equals stays, with the bits of `flip` flipped.
    /// Writes exactly `bytes`. The target may be one of the sources. Meanwhile as many bytes are fetched
    /// from `upcoming`, if it is not null, so that waiting for memory overlaps the arithmetic.
    void (*maximum)(std::span<const char* const> sources, std::uint64_t flip, char* target, Index bytes,
                    const char* upcoming);
    /// Both at once, straight from the pixels that each tap reads, of which there may be none.
    void (*search)(const Staging& staging, std::span<const char* const> taps, char* target, Index bytes,
                   bool streams);
};

/// For uint8, int16, int32, int64, float32 or float64.
RowLoops rowLoopsFor(DType lanes);

} // namespace loupe::cpu
