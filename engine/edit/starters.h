#pragma once

#include "engine/op_api/op.h"
#include "engine/runtime/run_result.h"

// What clicking an op or a preset builds. All of it is cheap enough for the UI thread.
namespace loupe {

/// Adds a step that reads `selected`, with settings that show something and the cast or threshold that it
/// needs. `known` is the latest run, which may lack anything. Returns the step's name. Throws Error.
std::string addStarter(Experiment& experiment, const Op& op, const std::string& selected,
                       const RunResult& known);

/// Gives a step's filter port a preset. Weights get a cast before the step if it reads integers.
void usePreset(Experiment& experiment, const std::string& step, const std::string& port,
               std::string_view preset, Index size, const RunResult& known);

} // namespace loupe
