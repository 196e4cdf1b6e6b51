#pragma once

#include <string>
#include <vector>

#include "kernels/trace.h"

namespace loupe {

/// Chrome's trace event format, which Perfetto opens: one lane for the engine and one for the device.
std::string chromeTrace(const std::vector<TraceSpan>& spans);

} // namespace loupe
