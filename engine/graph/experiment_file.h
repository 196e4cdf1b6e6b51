#pragma once

#include "engine/graph/experiment.h"

// These read and write NAME.loupe.json. Everything here throws Error, with the place and the cause.
namespace loupe {

inline constexpr int experimentVersion = 1;

/// Paths in the text are relative to `folder`.
Experiment parseExperiment(std::string_view text, const std::filesystem::path& folder);
std::string experimentText(const Experiment& experiment, const std::filesystem::path& folder);

/// Returns the folder that an experiment file's paths are relative to, with links resolved so that ".." is
/// safe.
std::filesystem::path experimentFolder(const std::filesystem::path& path);

/// Replaces the file atomically, so a crash leaves the old one whole.
void saveExperiment(const Experiment& experiment, const std::filesystem::path& path);

} // namespace loupe
