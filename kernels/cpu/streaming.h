#pragma once

#include "kernels/backend.h"

// Kernels that are bound by memory write a result too large for the cache straight past it, which saves
// reading each line first.
namespace loupe::cpu {

inline bool isStreamed(const Buffer& result) {
    return result.bytes() >= std::size_t{16} << 20;
}

void copyToResult(void* target, const void* source, std::size_t bytes, bool streams);

/// Makes this thread's streamed stores visible to the others. The backend calls it after each share of work.
void finishStreaming();

/// Works like Context::forTiles, in stretches that start at a multiple of 1,024 and are long enough to
/// prefetch.
void forStretches(const Context& context, Index count, Index bytesPerItem,
                  const std::function<void(Index begin, Index end)>& stretch);

} // namespace loupe::cpu
