#include "kernels/where.h"

#include <bit>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/where.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of the 64 bytes at `mask` that is set. May read into a buffer's slack.
std::uint64_t setBits(const std::uint8_t* mask, Index available) {
    const hn::CappedTag<std::uint8_t, 64> d;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
        std::uint64_t some = 0;
        hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, mask + i), hn::Zero(d)),
                          reinterpret_cast<std::uint8_t*>(&some));
        bits |= some << i;
    }
    return available < 64 ? bits & ((std::uint64_t{1} << available) - 1) : bits;
}

Index countSet(const std::uint8_t* mask, Index begin, Index end) {
    Index count = 0;
    for (Index at = begin; at < end; at += 64) count += std::popcount(setBits(mask + at, end - at));
    return count;
}

void writeIndices(const Shape& shape, const std::uint8_t* mask, Index begin, Index end, Index* out) {
    // The coordinates advance like an odometer, so that only a carry divides.
    const std::size_t last = shape.size() - 1;
    std::array<Index, maxRank> coordinates{};
    Index previous = 0;
    for (Index at = begin; at < end; at += 64) {
        for (std::uint64_t bits = setBits(mask + at, end - at); bits != 0; bits &= bits - 1) {
            const Index element = at + std::countr_zero(bits);
            coordinates[last] += element - previous;
            previous = element;
            for (std::size_t axis = last; axis > 0 && coordinates[axis] >= shape[axis]; --axis) {
                coordinates[axis - 1] += coordinates[axis] / shape[axis];
                coordinates[axis] %= shape[axis];
            }
            for (std::size_t axis = 0; axis <= last; ++axis) *out++ = coordinates[axis];
        }
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(countSet);
HWY_EXPORT(writeIndices);

// Count each block, so that every block knows where its indices go, then write them all at once.
Found where(const Context& context, const WhereParams& params, const Buffer& mask) {
    constexpr Index blockSize = 16 << 10;
    const Index size = elementCount(params.shape);
    const Index rank = std::ssize(params.shape);
    const Index blocks = divideUp(size, blockSize);
    const auto endOf = [&](Index block) { return std::min(size, (block + 1) * blockSize); };

    std::vector<Index> starts(blocks + 1);
    context.forTiles(blocks, blockSize, [&](Index first, Index end) {
        for (Index block = first; block < end; ++block) {
            starts[block + 1] =
                HWY_DYNAMIC_DISPATCH(countSet)(mask.as<std::uint8_t>(), block * blockSize, endOf(block));
        }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    const Buffer indices = Buffer::allocate(whereResultBytes(params, starts.back()));
    if (indices.bytes() == 0) return {indices, starts.back()};
    const auto write = HWY_DYNAMIC_DISPATCH(writeIndices);
    context.forTiles(blocks, blockSize + static_cast<Index>(indices.bytes()) / blocks,
                     [&](Index first, Index end) {
                         write(params.shape, mask.as<std::uint8_t>(), first * blockSize, endOf(end - 1),
                               indices.as<Index>() + starts[first] * rank);
                     });
    return {indices, starts.back()};
}

} // namespace loupe::cpu
#endif
