#pragma once

#include <string_view>

namespace loupe::opencl {

/// Returns the text of NAME.cl, which is embedded at build time.
std::string_view sourceOf(std::string_view name);

} // namespace loupe::opencl
