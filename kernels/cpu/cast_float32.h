#pragma once

#include "kernels/cast.h"

namespace loupe::cpu {

/// Casts from `begin` on in one pass, for the commonest pairs: float32 to uint8, float16 and bfloat16.
/// Returns where it stopped, which is `begin` for any other cast. `begin` must be a multiple of 64.
Index castFloat32Directly(const CastParams& params, const Buffer& x, const Buffer& y, Index begin, Index end);

} // namespace loupe::cpu
