#pragma once

#include "engine/runtime/run_result.h"

// These tell what they can about an edited experiment from an earlier run, without waiting for a new one.
namespace loupe {

/// Returns what a reference holds: a literal as it is now, anything else as of `known`. It is null if
/// unknown.
const Tensor* knownTensor(const Experiment& experiment, const Reference& reference, const RunResult& known);

/// Returns its dtype and shape, which a run reports even for the tensors that it does not keep.
std::optional<TensorSpec> knownSpec(const Experiment& experiment, const Reference& reference,
                                    const RunResult& known);

/// Returns why the step cannot run on the tensors known, or nothing if it may.
std::optional<std::string> objectionTo(const Experiment& experiment, const Step& step,
                                       const RunResult& known);

} // namespace loupe
