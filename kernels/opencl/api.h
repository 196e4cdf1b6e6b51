#pragma once

// The OpenCL headers are heavy, so only the few files that talk to the driver include this.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace loupe::opencl {

/// Returns the device at this place in listDevices().
cl::Device deviceAt(int index);

/// Returns text such as "clEnqueueNDRangeKernel: out of resources".
std::string describe(const cl::Error& error);

} // namespace loupe::opencl
