#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/backend.h"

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
    /// GPUs come first. A device's number is its place here.
    std::vector<DeviceInfo> devices;
    /// If there are no devices, this says why.
    std::string problem;

    std::string defaultBackend() const {
        return !devices.empty() && devices.front().isGpu ? "opencl" : "cpu";
    }
    /// Returns why that device cannot be used, or an empty string if it can.
    std::string unsupportedReason(int device) const;
};

namespace opencl {
/// Blocks the first time, while the drivers load.
const DeviceList& listDevices();
} // namespace opencl

/// Throws Error with the reason if the device is missing or will not start.
std::unique_ptr<Backend> makeOpenClBackend(int device);

} // namespace loupe
