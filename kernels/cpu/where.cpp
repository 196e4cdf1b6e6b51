#include "kernels/where.h"

#include <bit>
#include <numeric>

#include "kernels/divisor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/where.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Returns a bit for each of the 64 bytes at `mask` that is set. It may read into a buffer's slack.
HWY_INLINE std::uint64_t setBits(const std::uint8_t* mask, Index available) {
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

/// When `Rank` is 0, the rank is taken from `shape`.
template <int Rank>
void writeRanked(const Shape& shape, const std::uint8_t* mask, Index begin, Index end, Index* out) {
    const int rank = Rank > 0 ? Rank : static_cast<int>(shape.size());
    std::array<Divisor, maxRank> extents;
    for (int axis = 1; axis < rank; ++axis) extents[axis] = Divisor(shape[axis]);
    for (Index at = begin; at < end; at += 64) {
        std::uint64_t bits = setBits(mask + at, end - at);
        // Testing `bits` in place of a count is 15 to 60% slower on Zen 3, by where the linker puts the loop.
        for (int left = std::popcount(bits); left > 0; --left, bits &= bits - 1, out += rank) {
            Index rest = at + std::countr_zero(bits);
            for (int axis = rank - 1; axis > 0; --axis) {
                const Index above = extents[axis].divide(rest);
                out[axis] = rest - above * extents[axis].value();
                rest = above;
            }
            out[0] = rest;
        }
    }
}

void writeIndices(const Shape& shape, const std::uint8_t* mask, Index begin, Index end, Index* out) {
    const std::array byRank{writeRanked<0>, writeRanked<1>, writeRanked<2>, writeRanked<3>};
    byRank[shape.size() < byRank.size() ? shape.size() : 0](shape, mask, begin, end, out);
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(countSet);
HWY_EXPORT(writeIndices);

// Counts each block first, so that every block knows where its indices go and threads can write them at once.
WhereResult where(const Context& context, const WhereParams& params, const Buffer& mask) {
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
