#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// Returns a digest of each input that was read from a file, which is the same for a copy of that file. Large
/// tensors are sampled and a model gives only its size, so it is quick, and equal digests prove nothing.
std::map<std::string, std::string> digestsOfFiles(const Experiment& experiment, const RunResult& result);

} // namespace loupe
