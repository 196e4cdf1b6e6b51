#pragma once

#include "engine/runtime/executor.h"
#include "ui/document/import_result.h"

// These run on a worker, since opening a model runs its network.
namespace loupe {

/// Once a model has the photo or the arrays that it takes, from this drop or an earlier one, opens it in
/// place of those files. A photo that is dropped on an open model takes the place of its photo. Throws
/// Cancelled.
void openDroppedModel(ImportResult& result, const Executor& executor, const JobControl& control);

/// Opens the experiment's model again with another head, and the recipe that it has now. Throws Error and
/// Cancelled.
Experiment reopenedWithHead(const Executor& executor, const Experiment& experiment, const std::string& head,
                            const JobControl& control);

} // namespace loupe
