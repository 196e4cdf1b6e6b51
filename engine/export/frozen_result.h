#pragma once

#include "engine/runtime/executor.h"

// These make and keep the data of a baseline. They throw Error and Cancelled.
namespace loupe {

/// Returns a tensor's present values. Boxes and small tensors are written out, and others go in the folder.
Source frozenResult(const Executor& executor, const RunRequest& run, const Reference& reference,
                    const std::filesystem::path& folder, const std::stop_token& stop = {});

/// Returns the folder beside an experiment's file that holds its large baselines.
std::filesystem::path baselineFolderOf(const std::filesystem::path& savedAs);
/// Copies those that lie elsewhere into it.
Experiment withBaselinesKept(Experiment experiment, const std::filesystem::path& savedAs);

} // namespace loupe
