#include "kernels/cpu/window_search.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/window_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/ordered_max-inl.h"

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

template <bool Rounds, class D>
HWY_INLINE hn::Vec<D> sumAt(D d, const hn::TFromD<D>* pixels, hn::Vec<D> weights, const WindowRun& run) {
    const auto sum = hn::Add(hn::LoadU(d, pixels), weights);
    if constexpr (Rounds) return roundTo16Bits(d, sum, run);
    return sum;
}

enum class SearchFor { Values, Winners, Ties };

/// Holds the best so far for one vector of outputs.
template <class D, SearchFor Wanted>
struct Best {
    using Numbers = hn::RebindToSigned<D>;
    using T = hn::TFromD<D>;
    using Number = hn::TFromD<Numbers>;

    hn::Vec<D> value;
    hn::Vec<Numbers> winner, ties;

    HWY_INLINE void offer(hn::Vec<D> sum, hn::Vec<Numbers> number) {
        const Numbers dn;
        if constexpr (Wanted != SearchFor::Values) {
            const auto wins = hn::RebindMask(dn, hn::Gt(sum, value));
            winner = hn::IfThenElse(wins, number, winner);
            if constexpr (Wanted == SearchFor::Ties) {
                const auto equal = hn::VecFromMask(dn, hn::RebindMask(dn, hn::Eq(sum, value)));
                ties = hn::IfThenElse(wins, hn::Set(dn, 1), hn::Sub(ties, equal));
            }
        }
        value = laterIfGreater(value, sum);
    }

    HWY_INLINE void store(const WindowRun& run, Index at) const {
        const Numbers dn;
        hn::StoreU(value, D(), static_cast<T*>(run.values) + at);
        if constexpr (Wanted != SearchFor::Values)
            hn::StoreU(winner, dn, static_cast<Number*>(run.winners) + at);
        if constexpr (Wanted == SearchFor::Ties) {
            hn::StoreU(hn::IfThenZeroElse(hn::Lt(winner, hn::Zero(dn)), ties), dn,
                       static_cast<Number*>(run.ties) + at);
        }
    }
};

// A long run is searched in four parts at once, so that no maximum waits for the one before. The parts start
// at the same channel, and so share each tap's weights.
template <class T, SearchFor Wanted, bool Rounds, bool InQuarters>
HWY_NOINLINE void searchParts(const WindowRun& shared) {
    using Number = hwy::MakeSigned<T>;
    constexpr bool isFloat = std::is_floating_point_v<T>;
    const WindowRun run = shared; // A copy cannot alias the stores, so its fields stay in registers.
    const hn::ScalableTag<T> d;
    const hn::RebindToSigned<decltype(d)> dn;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    const Best<hn::ScalableTag<T>, Wanted> start{
        hn::Set(d, isFloat ? static_cast<T>(run.start) : hwy::LowestValue<T>()),
        hn::Set(dn, static_cast<Number>(isFloat || run.taps.empty() ? -1 : run.taps.front().number)),
        hn::Zero(dn)};

    const Index quarter = InQuarters ? run.count / run.channels / 4 * run.channels : 0;
    const Index channelStep = lanes % run.channels;
    Index channel = 0;
    for (Index at = 0; at < run.count - 3 * quarter; at += lanes) {
        auto first = start, second = start, third = start, fourth = start;
        for (const Tap& tap : run.taps) {
            const T* pixels = static_cast<const T*>(tap.pixels) + at;
            const auto weights = hn::LoadU(d, static_cast<const T*>(tap.weights) + channel);
            const auto number = hn::Set(dn, static_cast<Number>(tap.number));
            first.offer(sumAt<Rounds>(d, pixels, weights, run), number);
            if constexpr (InQuarters) {
                second.offer(sumAt<Rounds>(d, pixels + quarter, weights, run), number);
                third.offer(sumAt<Rounds>(d, pixels + 2 * quarter, weights, run), number);
                fourth.offer(sumAt<Rounds>(d, pixels + 3 * quarter, weights, run), number);
            }
        }
        first.store(run, at);
        if constexpr (InQuarters) {
            second.store(run, at + quarter);
            third.store(run, at + 2 * quarter);
            fourth.store(run, at + 3 * quarter);
        }
        channel += channelStep;
        if (channel >= run.channels) channel -= run.channels;
    }
}

template <class T, SearchFor Wanted, bool Rounds = false>
void search(const WindowRun& run) {
    // Rounding and counting ties keep the processor busy by themselves, so quarters would gain nothing.
    if constexpr (!Rounds && Wanted != SearchFor::Ties) {
        if (run.count >= 4 * std::max<Index>(run.channels, hn::Lanes(hn::ScalableTag<T>())))
            return searchParts<T, Wanted, Rounds, true>(run);
    }
    searchParts<T, Wanted, Rounds, false>(run);
}

template <class T, bool Rounds = false>
void searchWide(const WindowRun& run) {
    if (run.ties) return search<T, SearchFor::Ties, Rounds>(run);
    return run.winners ? search<T, SearchFor::Winners, Rounds>(run)
                       : search<T, SearchFor::Values, Rounds>(run);
}

void searchRun(const WindowRun& run) {
    switch (run.lanes) {
        case DType::UInt8: return search<std::uint8_t, SearchFor::Values>(run);
        case DType::Int16: return search<std::int16_t, SearchFor::Values>(run);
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
