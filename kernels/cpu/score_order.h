#pragma once

#include "kernels/cpu/scratch.h"
#include "kernels/nms.h"

// An entry has a key in its high half, and a box's number in its low half.
namespace loupe::cpu {

inline std::int32_t lowHalf(std::uint64_t entry) {
    return static_cast<std::int32_t>(entry);
}

/// The sort is stable.
void sortByKey(const Context& context, Scratch<std::uint64_t>& entries);

/// Returns the candidates, best first. With `chosen`, it takes only the boxes whose flag there is not 0.
Scratch<std::uint64_t> rankByRadix(const Context& context, const NmsParams& params, const Buffer& scores,
                                   const std::uint8_t* chosen = nullptr);

} // namespace loupe::cpu
