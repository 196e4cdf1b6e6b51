#include "engine/runtime/devices.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "engine/ui_thread.h"
#include "kernels/container_limits.h"

namespace loupe {

const DeviceList& findDevices() {
    warnIfUiThread("findDevices");
    return opencl::listDevices();
}

bool mayHaveGpu() {
    const std::array nodes{"/dev/dri",   "/dev/nvidiactl", "/dev/kfd",    "/dev/dxg",
                           "/dev/mali0", "/dev/kgsl-3d0",  "/dev/galcore"};
    return std::ranges::any_of(nodes, [](const char* node) { return access(node, F_OK) == 0; });
}

int availableThreads() {
    cpu_set_t cores;
    const double allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    static const std::optional<double> quota = containerLimits().cores;
    return static_cast<int>(std::min(allowed, std::ceil(quota.value_or(allowed))));
}

} // namespace loupe
