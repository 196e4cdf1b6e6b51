#pragma once

#include "engine/runtime/run_result.h"

// Paging may reach an image that has no boxes. Its box input then fails to load, which is no fault.
namespace loupe {

void markAsNoBoxes(Source& source, const std::filesystem::path& image);

/// Returns what to say in place of the error, for each such input and each step that failed for want of it.
std::map<std::string, std::string> noBoxNotices(const Experiment& experiment, const RunResult& result);

} // namespace loupe
