#pragma once

#include <filesystem>

#include "engine/graph/experiment.h"

namespace loupe {

/// Reads an experiment file or a bundle. Throws Error, with the place and the cause.
Experiment loadExperiment(const std::filesystem::path& path);
/// Tells whether the file is meant as an experiment, by its name or else by its keys. Never throws.
bool isExperimentFile(const std::filesystem::path& path);

} // namespace loupe
