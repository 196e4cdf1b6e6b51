#pragma once

#include "engine/runtime/executor.h"

// These run a model's whole graph in the runtime, beside the steps that were made from it.
namespace loupe {

/// Returns text that changes when a step between the model's inputs and outputs is edited, but not when one
/// is renamed.
std::string digestOfGraphSteps(const Experiment& experiment, const OpenedModel& notes);

/// Returns the input that holds the experiment's model, or null.
const Input* modelInputOf(const Experiment& experiment);
/// Returns the step that runs the experiment's network, or null.
const Step* networkStepOf(const Experiment& experiment);

/// Returns what feeds each of the model's inputs, and adds an input for each that is a constant. Throws Error
/// unless the experiment came from a model.
std::vector<std::pair<std::string, Reference>> wireModelInputs(Experiment& experiment);

/// Returns a finding for each output that the runtime gives otherwise than the steps do. There are none where
/// the steps have been edited, or the runtime cannot run the whole. Throws Cancelled.
std::vector<Finding> differencesFromRuntime(const Executor& executor, const Experiment& experiment,
                                            const RunSettings& settings, const std::stop_token& stop);

} // namespace loupe
