#pragma once

#include "engine/op_api/hooks.h"

// Each tool's hooks are defined in a file of their own in this folder.
namespace loupe::ops::nms {

WhyHooks whyHooks();
FindingHooks findingHooks();
DiagnoseHooks diagnoseHooks();
ScriptHooks scriptHooks();
StarterHooks starterHooks();

/// Returns the scale, shift and format that bring our kept boxes onto theirs, if any do.
std::vector<SettingChange> fitCoordinates(const Step& step, const Evidence& evidence);

} // namespace loupe::ops::nms
