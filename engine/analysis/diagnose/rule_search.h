#pragma once

#include "engine/analysis/diagnose/diagnose.h"

namespace loupe {

/// Tries the frameworks, rules and thresholds of every step that leads to the reference, alone and in pairs.
/// It serves any experiment. Throws Error and Cancelled.
Diagnosis diagnoseRules(const Executor& trials, const DiagnoseRequest& request, const JobControl& control);

} // namespace loupe
