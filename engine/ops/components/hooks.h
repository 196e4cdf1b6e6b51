#pragma once

#include "engine/op_api/hooks.h"

namespace loupe::ops::components {

WhyHooks whyHooks();

} // namespace loupe::ops::components
