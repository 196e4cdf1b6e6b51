#pragma once

#include <filesystem>
#include <stop_token>

#include "engine/tensor/tensor.h"

namespace loupe {

/// NumPy has no bfloat16 or float8, so those are written as its opaque V2 and V1, and named in a comment that
/// NumPy skips. Strings are written as <U.
void saveNpy(const std::filesystem::path& path, const Tensor& tensor, const std::stop_token& stop = {});
std::string npyFileBytes(const Tensor& tensor);

/// Returns NumPy's code for a numeric dtype, without the byte order: "f4", or "V2" for bfloat16.
std::string npyCode(DType dtype);

} // namespace loupe
