#pragma once

#include <string_view>

namespace loupe::opencl {

/// The text of NAME.cl, embedded at build time.
std::string_view sourceOf(std::string_view name);

} // namespace loupe::opencl
