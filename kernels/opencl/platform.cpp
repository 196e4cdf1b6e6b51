#include "kernels/opencl/platform.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/opencl/api.h"

namespace loupe {

std::string DeviceList::unsupportedReason(int device) const {
    if (devices.empty()) return problem;
    if (device >= 0 && device < std::ssize(devices)) return {};
    return fmt::format("there is no OpenCL device {}; the last is {}", device, devices.size() - 1);
}

namespace opencl {
namespace {

struct Discovery {
    DeviceList list;
    std::vector<cl::Device> handles;
};

void addDevicesOf(const cl::Platform& platform, Discovery& found) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
        if (!device.getInfo<CL_DEVICE_AVAILABLE>() || !device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>())
            continue;
        const DeviceInfo info{device.getInfo<CL_DEVICE_NAME>(),
                              platform.getInfo<CL_PLATFORM_NAME>(),
                              device.getInfo<CL_DEVICE_VERSION>(),
                              (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0,
                              device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos,
                              device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()};
        const auto place = info.isGpu ? std::ranges::count(found.list.devices, true, &DeviceInfo::isGpu)
                                      : std::ssize(found.handles);
        found.list.devices.insert(found.list.devices.begin() + place, info);
        found.handles.insert(found.handles.begin() + place, device);
    }
}

Discovery discover() {
    Discovery found;
    std::vector<cl::Platform> platforms;
    std::string problem = "no OpenCL platform has a usable device";
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error&) {
        platforms.clear(); // The loader reports having no platform as an error.
    }
    if (platforms.empty())
        problem = "no OpenCL platform is installed; add your GPU's driver or pocl-opencl-icd";
    for (const cl::Platform& platform : platforms) {
        try {
            addDevicesOf(platform, found);
        } catch (const cl::Error& error) {
            problem = "OpenCL could not list its devices: " + describe(error);
        }
    }
    if (found.handles.empty()) found.list.problem = problem;
    return found;
}

const Discovery& discovery() {
    // This is never destroyed: at exit a driver may be unloaded before its devices are released.
    static const Discovery& found = *new Discovery(discover());
    return found;
}

} // namespace

const DeviceList& listDevices() {
    return discovery().list;
}

cl::Device deviceAt(int index) {
    return discovery().handles.at(index);
}

std::string describe(const cl::Error& error) {
    switch (error.err()) {
        case CL_DEVICE_NOT_FOUND: return fmt::format("{}: no device", error.what());
        case CL_DEVICE_NOT_AVAILABLE: return fmt::format("{}: the device is not available", error.what());
        case CL_MEM_OBJECT_ALLOCATION_FAILURE: return fmt::format("{}: out of device memory", error.what());
        case CL_OUT_OF_RESOURCES: return fmt::format("{}: out of resources", error.what());
        case CL_OUT_OF_HOST_MEMORY: return fmt::format("{}: out of host memory", error.what());
        default: return fmt::format("{}: error {}", error.what(), error.err());
    }
}

} // namespace opencl
} // namespace loupe
