#pragma once

#include "engine/analysis/compare/compare_target.h"

namespace loupe {

/// Rebuilds the side's experiment with each float tensor rounded to "float16", "bfloat16" or "int8" before
/// anything reads it. Throws Error and Cancelled.
void holdInPrecision(Side& side, const std::string& precision, const Executor& executor,
                     const std::stop_token& stop);

} // namespace loupe
