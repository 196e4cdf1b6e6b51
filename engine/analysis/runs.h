#pragma once

#include "engine/graph/steps.h"
#include "engine/runtime/executor.h"

// The analyses and the exports share these ways to run part of an experiment, read its failures and watch it.
namespace loupe {

/// Throws Cancelled when asked to stop.
void reportFraction(const JobControl& control, double done);

/// Returns the experiment without the inputs and steps that `name` does not depend on.
Experiment leadingTo(Experiment experiment, const std::string& name);

/// Returns a message for each input and step that failed of itself, in order, and then for each wanted output
/// that one lacks.
Words failuresOf(const Experiment& experiment, const RunResult& result);

/// Returns a tensor that the run was asked for. Throws Error, which names the input or step that failed
/// first.
const Tensor& requireTensor(const Experiment& experiment, const RunResult& result,
                            const Reference& reference);

} // namespace loupe
