#pragma once

#include "engine/analysis/findings/findings.h"

namespace loupe {

/// Returns the finding fed-out-of-range, if what a model is fed lies outside the range of its recipe, or
/// fills only a sliver of it. Throws Cancelled.
std::optional<DetailedFinding> fedRangeFinding(const Executor& executor, const Experiment& experiment,
                                               const RunSettings& settings, const std::stop_token& stop);

} // namespace loupe
