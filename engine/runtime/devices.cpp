#include "engine/runtime/devices.h"

#include <sched.h>

#include "engine/ui_thread.h"

namespace loupe {

const DeviceList& findDevices() {
    warnIfUiThread("findDevices");
    return opencl::listDevices();
}

int availableThreads() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

} // namespace loupe
