#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// Returns the steps that the Gradient view adds, one for each port of the step in view. A gradient step
/// stands for the one that it is of.
std::vector<Step> gradientSteps(const Experiment& experiment, const std::string& name);

/// Returns the experiment with any steps that the view adds, which the user never sees.
Experiment experimentFor(Experiment experiment, const ViewState& view);

} // namespace loupe
