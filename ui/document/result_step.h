#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// Returns the step that the user's result stands for. That is the selected one, unless it is a model's
/// answer and an array of this shape can only be what the network was fed, or what it gave.
std::string stepForResult(const Experiment& experiment, const RunResult& known, const std::string& selected,
                          const std::optional<Shape>& shape);

} // namespace loupe
