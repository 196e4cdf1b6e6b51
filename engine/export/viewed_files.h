#pragma once

#include <functional>

#include "engine/graph/experiment.h"

namespace loupe {

/// The annotations with the path changed of every file that a view reads: the inputs of the pinned views, and
/// what they or the opening view are compared with. The last is passed as it was written, so may be relative.
Annotations withViewedPaths(Annotations annotations,
                            const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

} // namespace loupe
