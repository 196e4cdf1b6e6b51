#pragma once

#include "engine/analysis/diagnose/diagnose.h"

namespace loupe {

/// Searches how a photo is prepared, for a tensor that is made from one: what a network is fed, or what it
/// gives. Returns nothing for any other reference. `relations` are those to the experiment as it is. Throws
/// Error and Cancelled.
std::optional<Diagnosis> diagnosePreparation(const Executor& executor, const DiagnoseRequest& request,
                                             const RelationChain& relations, const JobControl& control);

} // namespace loupe
