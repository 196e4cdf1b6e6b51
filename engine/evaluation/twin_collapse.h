#pragma once

#include "engine/evaluation/evaluation.h"
#include "engine/evaluation/side_run.h"

namespace loupe::evaluation {

/// Compares the task's model with `twin` layer by layer, on the photo where it loses most objects, and says
/// where the signal goes. Some object must be lost. Throws Cancelled.
Remarks collapseOf(const Evaluation& evaluation, const SideRun::Task& task, const Source& twin,
                   const std::stop_token& stop);

} // namespace loupe::evaluation
