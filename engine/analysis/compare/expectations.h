#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// Returns how `got` first departs from `expected`, or empty if it does not. NaN equals NaN.
std::string firstDifference(const Tensor& got, const Tensor& expected, double atol = 0, double rtol = 0);

/// Returns what a run must deliver for its experiment's `expect` block to be checked.
std::vector<Reference> expectedReferences(const Experiment& experiment);

/// Returns why this expectation fails, or empty if it holds. Throws Error if its file cannot be read.
std::string checkExpectation(const Expectation& expectation, const RunResult& result);

} // namespace loupe
