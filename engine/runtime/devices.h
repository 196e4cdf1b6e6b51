#pragma once

#include <optional>
#include <string>
#include <vector>

namespace loupe {

struct DeviceInfo {
    std::string name;
    std::string platform;
    std::string version;
    bool isGpu = false;
    bool hasFloat64 = false;
    std::size_t memoryBytes = 0;
};

struct DeviceList {
    /// OpenCL devices, GPUs first. A device's number is its place here.
    std::vector<DeviceInfo> devices;
    /// Why there are none.
    std::string problem;

    /// "opencl" if there is a GPU, else "cpu".
    std::string defaultBackend() const {
        return !devices.empty() && devices.front().isGpu ? "opencl" : "cpu";
    }
};

/// Blocks the first time, while the drivers load.
const DeviceList& findDevices();

/// The cores that this process may use.
int availableThreads();

} // namespace loupe
