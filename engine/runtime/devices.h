#pragma once

#include "engine/runtime/run_request.h"
#include "kernels/opencl/platform.h"

namespace loupe {

/// Blocks the first time, while the drivers load.
const DeviceList& findDevices();
/// Looks only for the device files of GPUs, which is far quicker than loading the drivers.
bool mayHaveGpu();

/// Counts the cores that this process may use.
int availableThreads();
inline int threadsFor(const RunSettings& settings) {
    return settings.threads > 0 ? settings.threads : availableThreads();
}

} // namespace loupe
