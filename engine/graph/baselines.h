#pragma once

#include "engine/graph/experiment.h"

// A baseline is an input that holds an earlier result of a step, to see what has changed since.
namespace loupe {

bool isBaseline(const Source& source);
/// Returns null if the tensor has none.
const Input* baselineOf(const Experiment& experiment, const Reference& of);
/// Takes the place of any earlier baseline of that tensor, and returns the input's name.
std::string setBaseline(Experiment& experiment, const Reference& of, Source frozen);

} // namespace loupe
