#pragma once

#include <span>

#include "kernels/flat_filter.h"

// These are the vector loops of a flat dilation. They may read up to a Buffer's slack past their sources.
namespace loupe::cpu {

struct RowLoops {
    /// Applies `staging` to the pixels, and writes exactly `bytes`.
    void (*stage)(const Staging& staging, const char* pixels, char* target, Index bytes);
    /// Writes the maximum of the sources, in which the earliest of equals stays, with the bits of `flip`
    /// flipped. It writes exactly `bytes`, and the target may be one of the sources. Meanwhile as many bytes
    /// are fetched from `upcoming`, if it is not null, so that waiting for memory overlaps the arithmetic.
    void (*maximum)(std::span<const char* const> sources, std::uint64_t flip, char* target, Index bytes,
                    const char* upcoming);
    /// Does `stage` and `maximum` in one pass, straight from the pixels that each tap reads. `taps` may be
    /// empty.
    void (*search)(const Staging& staging, std::span<const char* const> taps, char* target, Index bytes,
                   bool streams);
};

/// `lanes` must be uint8, int16, int32, int64, float32 or float64.
RowLoops rowLoopsFor(DType lanes);

} // namespace loupe::cpu
