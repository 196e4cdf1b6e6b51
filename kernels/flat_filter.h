#pragma once

#include "kernels/dilation.h"

// The fast backends use these to inspect a dilation's filter before choosing how to search. `lanes` is the
// dtype that sums are compared in, which the filter is already stored as.
namespace loupe {

/// A filter is flat if each tap adds the same weight or can never win, as with a mask, zeros and -inf, or all
/// ones.
struct FlatFilter {
    /// A run is neighbouring taps in one row of the window.
    struct Run {
        Index row, first, length;
    };

    /// The runs are in row-major order, and there is at least one.
    std::vector<Run> runs;
    /// The weight is stored as the bits of one lane.
    std::uint64_t weight = 0;

    Index taps() const;
    bool isRectangle() const;
};

/// Returns whether a search by runs suits these windows, whatever the filter holds.
bool mayUseRuns(const DilationParams& params);

/// Returns nothing if the filter is not flat, or if a search by runs does not suit this dilation.
std::optional<FlatFilter> asFlat(const DilationParams& params, DType lanes, const Buffer& filter);

/// Staging turns a pixel into what it offers to a flat window. Each field holds the bits of one lane.
struct Staging {
    std::uint64_t flip = 0;
    std::uint64_t weight = 0;
    /// The maximum starts here. This value replaces NaN and whatever is not above it.
    std::uint64_t start = 0;
};
Staging stagingFor(const DilationParams& params, DType lanes, const FlatFilter& filter);

/// Returns whether a weight is -inf or NaN.
bool neverWins(DType lanes, std::uint64_t bits);

/// Returns the bits to flip in each pixel before the search, and in each result after it.
std::uint64_t flipFor(const DilationParams& params, DType lanes);

} // namespace loupe
