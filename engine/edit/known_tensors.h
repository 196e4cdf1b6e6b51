#pragma once

#include "engine/runtime/run_result.h"

// What can be told about an edited experiment from an earlier run, without waiting for a new one.
namespace loupe {

/// What a reference holds: a literal as it is now, anything else as of `known`. Null if unknown.
const Tensor* knownTensor(const Experiment& experiment, const Reference& reference, const RunResult& known);

/// Why the step cannot run on the tensors known, or nothing if it may.
std::optional<std::string> objectionTo(const Experiment& experiment, const Step& step,
                                       const RunResult& known);

} // namespace loupe
