#include "kernels/cpu/window_search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/window_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A sum of two 16-bit floats is exact where it is subnormal, so one rule rounds them all.
template <class D, class V>
HWY_INLINE V roundTo16Bits(D d, V sum, const WindowRun& run) {
    const hn::RebindToUnsigned<D> du;
    const auto bits = hn::BitCast(du, sum);
    const std::uint32_t dropped = (1U << run.droppedBits) - 1;
    const auto odd = hn::And(hn::ShiftRightSame(bits, run.droppedBits), hn::Set(du, 1));
    const auto nudged = hn::Add(hn::Add(bits, odd), hn::Set(du, dropped / 2));
    const V rounded = hn::BitCast(d, hn::AndNot(hn::Set(du, dropped), nudged));
    const V infinity = hn::CopySign(hn::Inf(d), rounded);
    return hn::IfThenElse(hn::Gt(hn::Abs(rounded), hn::Set(d, run.highest)), infinity, rounded);
}

template <class T, bool FindsWinners, bool Rounds = false>
void search(const WindowRun& shared) {
    using Number = hwy::MakeSigned<T>;
    constexpr bool isFloat = std::is_floating_point_v<T>;
    const WindowRun run = shared; // A copy cannot alias the stores, so its fields stay in registers.
    const hn::ScalableTag<T> d;
    const hn::RebindToSigned<decltype(d)> dn;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    const auto start = hn::Set(d, isFloat ? static_cast<T>(run.start) : hwy::LowestValue<T>());
    const auto firstWinner =
        hn::Set(dn, static_cast<Number>(isFloat || run.taps.empty() ? -1 : run.taps.front().number));
    const auto one = hn::Set(dn, 1);

    const Index channelStep = lanes % run.channels;
    Index channel = 0;
    for (Index at = 0; at < run.count; at += lanes) {
        auto best = start;
        auto winner = firstWinner;
        auto ties = hn::Zero(dn);
        for (const Tap& tap : run.taps) {
            auto sum = hn::Add(hn::LoadU(d, static_cast<const T*>(tap.pixels) + at),
                               hn::LoadU(d, static_cast<const T*>(tap.weights) + channel));
            if constexpr (Rounds) sum = roundTo16Bits(d, sum, run);
            if constexpr (FindsWinners) {
                const auto wins = hn::RebindMask(dn, hn::Gt(sum, best));
                ties = hn::IfThenElse(
                    wins, one, hn::Add(ties, hn::IfThenElseZero(hn::RebindMask(dn, hn::Eq(sum, best)), one)));
                winner = hn::IfThenElse(wins, hn::Set(dn, tap.number), winner);
            }
            // For floats, Max treats NaN and the two zeros differently from one target to the next.
            if constexpr (isFloat) {
                best = hn::IfThenElse(hn::Gt(sum, best), sum, best);
            } else {
                best = hn::Max(sum, best);
            }
        }
        hn::StoreU(best, d, static_cast<T*>(run.values) + at);
        if constexpr (FindsWinners) {
            hn::StoreU(winner, dn, static_cast<Number*>(run.winners) + at);
            hn::StoreU(hn::IfThenZeroElse(hn::Lt(winner, hn::Zero(dn)), ties), dn,
                       static_cast<Number*>(run.ties) + at);
        }
        channel += channelStep;
        if (channel >= run.channels) channel -= run.channels;
    }
}

template <class T, bool Rounds = false>
void searchWide(const WindowRun& run) {
    return run.winners ? search<T, true, Rounds>(run) : search<T, false, Rounds>(run);
}

void searchRun(const WindowRun& run) {
    switch (run.lanes) {
        case DType::UInt8: return search<std::uint8_t, false>(run);
        case DType::Int16: return search<std::int16_t, false>(run);
        case DType::Int32: return searchWide<std::int32_t>(run);
        case DType::Int64: return searchWide<std::int64_t>(run);
        case DType::Float64: return searchWide<double>(run);
        default: return run.droppedBits > 0 ? searchWide<float, true>(run) : searchWide<float>(run);
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(searchRun);

void searchWindows(const WindowRun& run) {
    HWY_DYNAMIC_DISPATCH(searchRun)(run);
}

} // namespace loupe::cpu
#endif
