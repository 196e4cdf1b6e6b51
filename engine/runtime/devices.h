#pragma once

#include "kernels/opencl/platform.h"

namespace loupe {

/// Blocks the first time, while the drivers load.
const DeviceList& findDevices();

/// Counts the cores that this process may use.
int availableThreads();

} // namespace loupe
