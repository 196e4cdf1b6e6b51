#pragma once

#include "engine/op_api/hooks.h"

namespace loupe::ops::detections {

WhyHooks whyHooks();

void inspectDetections(const Inspection& in);

} // namespace loupe::ops::detections
