#pragma once

#include "kernels/opencl/api.h"

namespace loupe::opencl {

/// Builds common.cl and then `files`, a list of names with spaces between, or loads what an earlier run
/// built. Throws Error with the compiler's message.
cl::Program buildProgram(const cl::Context& context, const cl::Device& device, std::string_view files,
                         const std::string& definitions);

/// Returns the name of the last of the files, such as "dilation.cl".
std::string titleOf(std::string_view files);

} // namespace loupe::opencl
