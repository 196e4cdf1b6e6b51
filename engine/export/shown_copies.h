#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// The inbox is overwritten by the next run and lost at logout. So this copies the files that are read from
/// it into a folder beside the experiment's file, and returns the experiment that reads the copies. Throws
/// Error.
Experiment withShownFilesKept(Experiment experiment, const std::filesystem::path& savedAs);

} // namespace loupe
