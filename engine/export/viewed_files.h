#pragma once

#include <functional>

#include "engine/graph/experiment.h"

namespace loupe {

using PathChange = std::function<std::filesystem::path(const std::filesystem::path&)>;

/// Changes the path of every file that a view reads: the inputs of the pinned views, and what they or the
/// opening view are compared with. The last may be relative.
void changeViewedPaths(Experiment& experiment, const PathChange& change);

} // namespace loupe
