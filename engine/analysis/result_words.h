#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// This says in a few words what a step gave.
struct ResultWords {
    /// It is set for boxes, objects and places, as in "24 boxes".
    std::string count;
    /// It is such as "4 boxes: 3 person, 1 dog", or "uint8 303×384×1, 0 to 255, mean 96.9".
    std::string whole;
};

/// The run must have been asked for the step's `boxReferences`. Returns no words if the step failed.
ResultWords resultInWords(const Experiment& experiment, const RunResult& result, const std::string& name);

} // namespace loupe
