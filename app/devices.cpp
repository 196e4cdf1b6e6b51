#include "engine/runtime/devices.h"

#include <fmt/format.h>

#include "app/verbs.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

void printDevicesJson(const DeviceList& list) {
    Words devices;
    for (const DeviceInfo& device : list.devices) {
        devices.push_back(fmt::format(
            R"({{"device": {}, "name": {}, "platform": {}, "version": {}, "gpu": {}, "float64": {}, "memory": {}}})",
            devices.size(), jsonString(device.name), jsonString(device.platform), jsonString(device.version),
            device.isGpu, device.hasFloat64, device.memoryBytes));
    }
    printOut(R"({{"default": "{}", "threads": {}, "devices": [{}], "problem": {}}})"
             "\n",
             list.defaultBackend(), availableThreads(), fmt::join(devices, ", "),
             list.problem.empty() ? "null" : jsonString(list.problem));
}

void printDevicesText(const DeviceList& list) {
    printOut("reference  plain loops on one thread\ncpu        {}\n", counted(availableThreads(), "thread"));
    if (list.devices.empty()) printOut("opencl     unavailable: {}\n", list.problem);
    for (std::size_t i = 0; i < list.devices.size(); ++i) {
        const DeviceInfo& device = list.devices[i];
        printOut("opencl {:<4}{} ({}; {}, {} MiB, {})\n", i, device.name, device.platform,
                 device.isGpu ? "GPU" : "not a GPU", grouped(static_cast<Index>(device.memoryBytes >> 20)),
                 device.hasFloat64 ? "float64" : "no float64");
    }
    printOut("\nThe default is {}.\n", list.defaultBackend());
}

} // namespace

ExitStatus devicesVerb(Command& command) {
    bool json = false;
    command.flag("--json", json, "Print JSON.");
    command.parse();
    (json ? printDevicesJson : printDevicesText)(findDevices());
    return Fine;
}

} // namespace loupe
