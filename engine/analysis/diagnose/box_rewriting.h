#pragma once

#include "engine/analysis/amendment.h"
#include "engine/boxes/corners.h"

namespace loupe {

using BoxRewriting = std::function<BoxNumbers(const BoxNumbers&)>;

BoxRewriting fromFormatTo(const std::string& from, const std::string& to);

/// Returns the steps that rewrite boxes of [N,4]. The rewriting must be linear, and make each number from at
/// most two, as every change of format or of units does.
StepRecipe stepsOfRewriting(const BoxRewriting& rewriting);

} // namespace loupe
