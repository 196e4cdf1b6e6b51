#pragma once

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"

// A bundle is a .zip of an experiment, the files that it and its views read, and its results as `expect`.
namespace loupe {

/// Returns a sentence for each step that failed, and so has no `expect`. Throws Error or Cancelled.
Words exportBundle(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                   const std::filesystem::path& path, const JobControl& control = {});

/// Judges by the file's first bytes. Never throws.
bool isZipFile(const std::filesystem::path& path);
/// Returns whether it is a .zip with an experiment in it. Never throws.
bool isBundle(const std::filesystem::path& path);

/// Unpacks the files that the experiment reads into a folder of their own in the user's data folder. Throws
/// Error for a bundle that is damaged, reaches outside that folder or would unpack to an absurd size.
Experiment openBundle(const std::filesystem::path& path, const std::stop_token& stop = {});

} // namespace loupe
