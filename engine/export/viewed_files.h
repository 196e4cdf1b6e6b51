#pragma once

#include "engine/graph/window_keys.h"

namespace loupe {

/// Changes the path of every file that a view reads: the inputs of the pinned views, and what they or the
/// opening view are compared with. The last may be relative.
void changeViewedPaths(Experiment& experiment, const PathChange& change);

} // namespace loupe
