#pragma once

#include <cmath>
#include <vector>

#include "engine/io/grid.h"

namespace loupe::io {

/// A profile sums up the cells of a column, so that its role can be guessed.
struct ColumnProfile {
    /// At least half of its cells are numbers. The rest are then mistakes, which reading reports.
    bool numeric = false;
    bool whole = true;
    /// The cells run 0, 1, 2... or 1, 2, 3...
    bool countsRows = true;
    bool fileNames = false;
    double lowest = INFINITY;
    double highest = -INFINITY;

    bool within(double from, double to) const { return numeric && lowest >= from && highest <= to; }
    bool wholeFrom(double from) const { return whole && within(from, 0x1p53); }
};

/// Samples about 200,000 cells at most, from rows spread over the grid.
std::vector<ColumnProfile> profilesOf(const Grid& grid);

/// Returns the step between the rows that are sampled.
std::size_t sampleStep(const Grid& grid);

} // namespace loupe::io
