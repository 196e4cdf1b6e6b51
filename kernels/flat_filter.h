#pragma once

#include "kernels/dilation.h"

// What the fast backends read from a dilation's filter before choosing how to search. `lanes` is the dtype
// that sums are compared in, which the filter is already stored as.
namespace loupe {

/// A filter whose taps all add the same weight or can never win: a mask, zeros and -inf, or all ones.
struct FlatFilter {
    /// Neighbouring taps of one row of the window.
    struct Run {
        Index row, first, length;
    };

    /// In row-major order. There is at least one.
    std::vector<Run> runs;
    /// The bits of one lane.
    std::uint64_t weight = 0;

    Index taps() const;
    bool isRectangle() const;
};

/// Whether a search by runs suits these windows, whatever the filter holds.
bool mayUseRuns(const DilationParams& params);

/// Nothing if the filter is not flat, or if a search by runs does not suit this dilation.
std::optional<FlatFilter> asFlat(const DilationParams& params, DType lanes, const Buffer& filter);

/// How a pixel becomes what it offers to a flat window. Each is the bits of one lane.
struct Staging {
    std::uint64_t flip = 0;
    std::uint64_t weight = 0;
    /// Where the maximum starts. It replaces NaN and whatever is not above it.
    std::uint64_t start = 0;
};
Staging stagingFor(const DilationParams& params, DType lanes, const FlatFilter& filter);

/// Whether a weight is -inf or NaN.
bool neverWins(DType lanes, std::uint64_t bits);

/// The bits to flip in each pixel before the search, and in each result after it.
std::uint64_t flipFor(const DilationParams& params, DType lanes);

} // namespace loupe
