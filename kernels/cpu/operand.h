#pragma once

#include "kernels/buffer.h"
#include "kernels/walk.h"

namespace loupe::cpu {

/// Elements are handled this many at a time, which is few enough to stay in the first-level cache.
inline constexpr Index chunkSize = 1024;

/// Copies elements [begin, end) of a walk over one operand into consecutive memory.
void copyWalk(const Walk& walk, std::size_t operand, int elementBytes, const void* source, Index begin,
              Index end, void* target);

/// Presents one operand of a walk as consecutive elements, so that vector loops need not know of
/// broadcasting.
class Operand {
public:
    Operand(const Walk& walk, std::size_t operand, const Buffer& buffer, int elementBytes);

    /// Returns up to chunkSize elements, which stay valid until the next call.
    const void* read(Index begin, Index count);

private:
    const Walk& walk_;
    std::size_t operand_;
    const char* source_;
    int elementBytes_;
    bool dense_;
    bool scalar_;
    Index filled_ = 0;
    alignas(64) char scratch_[chunkSize * 16];
};

} // namespace loupe::cpu
