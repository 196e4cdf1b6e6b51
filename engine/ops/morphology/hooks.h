#pragma once

#include "engine/op_api/hooks.h"

// Each tool's hooks are defined in a file of their own in this folder.
namespace loupe::ops::morphology {

WhyHooks whyHooks();
FindingHooks findingHooks();
DiagnoseHooks diagnoseHooks();
ScriptHooks scriptHooks();

/// Writes the step for OpenCV or SciPy, which work on NumPy's arrays.
void writeArrayScript(scripts::Writer& writer, const Step& step);

} // namespace loupe::ops::morphology
