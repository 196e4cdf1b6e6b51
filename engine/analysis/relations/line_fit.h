#pragma once

#include "engine/analysis/relations/samples.h"

namespace loupe::relations {

struct Line {
    double scale = 1;
    double offset = 0;

    bool operator==(const Line&) const = default;
    bool fits(std::span<const Pair> pairs) const;
};

/// Returns the line that every pair admits, with the fewest digits in its numbers. One that flattens the
/// source away does not count.
std::optional<Line> lineThrough(std::span<const Pair> pairs);

double toDigits(double number, int digits);

} // namespace loupe::relations
