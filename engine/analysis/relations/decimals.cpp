#include "engine/analysis/relations/decimals.h"

#include <algorithm>
#include <cmath>

namespace loupe {

double decimalStepOf(std::span<const double> numbers) {
    for (const double step : {1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6}) {
        const auto isOnGrid = [&](double number) {
            return !(std::fabs(std::remainder(number, step)) > 2.5e-7 * std::fabs(number) + 1e-12);
        };
        if (std::ranges::all_of(numbers, isOnGrid)) return step;
    }
    return 0;
}

} // namespace loupe
