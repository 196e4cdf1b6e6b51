#pragma once

#include "engine/op_api/hooks.h"

// Each tool's hooks are defined in a file of their own in this folder.
namespace loupe::ops::top_k {

WhyHooks whyHooks();
ScriptHooks scriptHooks();

} // namespace loupe::ops::top_k
