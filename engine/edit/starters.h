#pragma once

#include "engine/op_api/op.h"
#include "engine/runtime/run_result.h"

// These build what a click on an op or a preset asks for, and are cheap enough for the UI thread.
namespace loupe {

/// An op's StarterHooks work through this.
struct Starter {
    Experiment& experiment;
    /// This is the latest run, which may lack anything.
    const RunResult& known;

    /// These return nothing if it is not known yet. The values are known only of inputs, and near the
    /// selected step.
    const Tensor* tensorAt(const Reference& reference) const;
    std::optional<TensorSpec> specAt(const Reference& reference) const;
    bool holdsBoxes(const std::string& name) const;
    /// Returns `source` if it is a mask already, and otherwise adds a threshold that shows something.
    Reference maskOf(const Reference& source);
};

/// Returns a typed scalar in the dtype of `x`, or in float32 if that is not known or not real.
Source numberLike(const std::optional<TensorSpec>& x, double number);

/// Adds a step that reads `selected`, with settings that show something and the cast or threshold that it
/// needs. `known` is the latest run, which may lack anything. Returns the step's name. Throws Error.
std::string addStarter(Experiment& experiment, const Op& op, const std::string& selected,
                       const RunResult& known);

/// Gives a step's filter port a preset. Weights get a cast before the step if it reads integers.
void usePreset(Experiment& experiment, const std::string& step, const std::string& port,
               std::string_view preset, Index size, const RunResult& known);

} // namespace loupe
