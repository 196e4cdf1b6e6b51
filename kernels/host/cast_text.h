#pragma once

#include "kernels/cast.h"

namespace loupe::host {

struct ParsedNumber {
    Exact real = 0;
    Exact imaginary = 0;
    /// The number was written with digits alone, so the rules for integers apply.
    bool isInteger = false;
};

/// Reads "3", "-1e-5", "+INF", "true" or "1+2j" in any locale. For a float32 or float64 `target` it is
/// rounded to that; otherwise it is as close as Exact can be.
std::optional<ParsedNumber> parseNumber(std::string_view text, DType target);

} // namespace loupe::host
