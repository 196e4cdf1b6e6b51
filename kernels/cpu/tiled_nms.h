#pragma once

#include "kernels/cpu/scratch.h"
#include "kernels/nms.h"

namespace loupe::cpu {

inline constexpr std::int32_t noSuppressor = -1;

/// Takes ranked entries, and returns for each the place among them of its suppressor.
using SettleRanked = std::function<Scratch<std::int32_t>(std::span<const std::uint64_t>)>;

/// Settles many boxes a tile of the image at a time, in parallel and within the cache. `settle` is given
/// those whose fate may hang on another tile. Returns nothing where tiles do not apply or would not pay.
std::optional<NmsResult> nmsByTiles(const Context& context, const NmsParams& params, const Buffer& boxes,
                                    const Buffer& scores, const SettleRanked& settle);

} // namespace loupe::cpu
