#include "kernels/cpu/overlap_scan.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/overlap_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE std::uint64_t bitsOf(D d, hn::Mask<D> mask) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
}

Index scan(const BoxBlocks& boxes, std::span<const Stretch> stretches, const Bounds& box, Overlap* found) {
    const hn::CappedTag<float, BoxBlocks::blockSize> d;
    const auto lanes = static_cast<std::int32_t>(hn::Lanes(d));
    const auto left = hn::Set(d, box.left), top = hn::Set(d, box.top);
    const auto right = hn::Set(d, box.right), bottom = hn::Set(d, box.bottom);
    const auto area = hn::Mul(hn::Sub(right, left), hn::Sub(bottom, top));

    Index count = 0;
    for (const Stretch stretch : stretches) {
        const auto possible = hn::Set(d, stretch.ratios.possible), sure = hn::Set(d, stretch.ratios.sure);
        for (std::int32_t at = stretch.begin & -lanes; at < stretch.end; at += lanes) {
            const BoxBlocks::Block& block = boxes.blockOf(at);
            const std::size_t i = at % BoxBlocks::blockSize;
            const auto l = hn::Load(d, &block.lefts[i]), t = hn::Load(d, &block.tops[i]);
            const auto r = hn::Load(d, &block.rights[i]), b = hn::Load(d, &block.bottoms[i]);
            const auto width = hn::Sub(hn::Min(r, right), hn::Max(l, left));
            const auto height = hn::Sub(hn::Min(b, bottom), hn::Max(t, top));
            const auto shared = hn::Mul(width, height);
            const auto total = hn::Add(area, hn::Mul(hn::Sub(r, l), hn::Sub(b, t)));
            // The test is negated so that a NaN, from sizes that overflow, counts as possible but not sure.
            std::uint64_t bits = bitsOf(d, hn::AndNot(hn::Lt(shared, hn::Mul(possible, total)),
                                                      hn::Ge(hn::Min(width, height), hn::Zero(d))));
            bits &= (std::uint64_t{1} << std::min(lanes, stretch.end - at)) -
                    (std::uint64_t{1} << std::max(0, stretch.begin - at));
            if (bits == 0) continue;
            const std::uint64_t sureBits = bitsOf(d, hn::Gt(shared, hn::Mul(sure, total)));
            for (; bits != 0; bits &= bits - 1) {
                const int lane = std::countr_zero(bits);
                found[count++] = {at + lane, (sureBits >> lane & 1) != 0};
            }
        }
    }
    return count;
}

OverlapScan* chooseScan() {
    return scan;
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(chooseScan);

OverlapScan* overlapScan() {
    return HWY_DYNAMIC_DISPATCH(chooseScan)();
}

} // namespace loupe::cpu
#endif
