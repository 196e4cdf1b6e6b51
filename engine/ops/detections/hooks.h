#pragma once

#include "engine/op_api/hooks.h"

namespace loupe::ops::detections {

WhyHooks whyHooks();

} // namespace loupe::ops::detections
