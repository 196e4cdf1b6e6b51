#pragma once

#include <span>

namespace loupe {

/// Returns the coarsest decimal place, from 1 down to a millionth, that every number is a multiple of, or 0.
double decimalStepOf(std::span<const double> numbers);

} // namespace loupe
