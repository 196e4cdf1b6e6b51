#pragma once

#include "engine/graph/experiment.h"
#include "engine/io/write_guard.h"

namespace loupe {

/// Lists every file that the experiment reads: for its inputs, expectations, pins, comparisons and labels.
std::vector<GuardedFile> filesNamedBy(const Experiment& experiment);

} // namespace loupe
