#include "kernels/cpu/operand.h"

#include <algorithm>
#include <array>

namespace loupe::cpu {
namespace {

template <int Bytes>
void copyRun(const char* __restrict source, Index step, Index count, char* __restrict target) {
    if (step == 0) {
        for (Index i = 0; i < count; ++i) std::memcpy(target + i * Bytes, source, Bytes);
    } else if (step == 1 && count >= 16) {
        std::memcpy(target, source, count * Bytes);
    } else {
        for (Index i = 0; i < count; ++i) std::memcpy(target + i * Bytes, source + i * step * Bytes, Bytes);
    }
}

template <int Bytes>
void copyRows(const Shape& extents, const Shape& strides, const char* source, Index begin, Index end,
              char* target) {
    const std::size_t last = extents.size() - 1;
    std::array<Index, maxRank> at{};
    Index offset = 0;
    Index rest = begin;
    for (std::size_t axis = last + 1; axis-- > 0;) {
        at[axis] = rest % extents[axis];
        offset += at[axis] * strides[axis];
        rest /= extents[axis];
    }
    for (Index left = end - begin; left > 0;) {
        const Index run = std::min(left, extents[last] - at[last]);
        const Index step = strides[last];
        copyRun<Bytes>(source + offset * Bytes, step, run, target);
        target += run * Bytes;
        left -= run;
        at[last] += run;
        offset += run * step;
        for (std::size_t axis = last; axis > 0 && at[axis] == extents[axis]; --axis) {
            offset += strides[axis - 1] - extents[axis] * strides[axis];
            at[axis] = 0;
            ++at[axis - 1];
        }
    }
}

} // namespace

void copyWalk(const Walk& walk, std::size_t operand, int elementBytes, const void* source, Index begin,
              Index end, void* target) {
    auto* copy = copyRows<16>;
    if (elementBytes == 1) copy = copyRows<1>;
    if (elementBytes == 2) copy = copyRows<2>;
    if (elementBytes == 4) copy = copyRows<4>;
    if (elementBytes == 8) copy = copyRows<8>;
    copy(walk.extents, walk.strides[operand], static_cast<const char*>(source), begin, end,
         static_cast<char*>(target));
}

Operand::Operand(const Walk& walk, std::size_t operand, const Buffer& buffer, int elementBytes)
    : walk_(walk),
      operand_(operand),
      source_(buffer.as<char>()),
      elementBytes_(elementBytes),
      dense_(walk.isDense(operand)),
      scalar_(walk.isScalar(operand)) {}

const void* Operand::read(Index begin, Index count) {
    if (dense_) return source_ + begin * elementBytes_;
    if (!scalar_ || filled_ < count)
        copyWalk(walk_, operand_, elementBytes_, source_, begin, begin + count, scratch_);
    filled_ = std::max(filled_, count);
    return scratch_;
}

} // namespace loupe::cpu
