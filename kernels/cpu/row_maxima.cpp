#include "kernels/cpu/row_maxima.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/row_maxima.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/ordered_max-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {

template <class T>
struct Rows {
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    static constexpr Index step = hn::MaxLanes(D()) * sizeof(T);

    static HWY_INLINE V fromBits(std::uint64_t bits) {
        return hn::BitCast(D(), hn::Set(hn::RebindToUnsigned<D>(), static_cast<hwy::MakeUnsigned<T>>(bits)));
    }
    static HWY_INLINE V load(const char* from) { return hn::LoadU(D(), reinterpret_cast<const T*>(from)); }
    static HWY_INLINE void store(V lanes, char* to) { hn::StoreU(lanes, D(), reinterpret_cast<T*>(to)); }
    static HWY_INLINE void storeUpTo(Index bytes, V lanes, char* to) {
        if (bytes >= step) return store(lanes, to);
        HWY_ALIGN T whole[hn::MaxLanes(D())];
        hn::Store(lanes, D(), whole);
        std::memcpy(to, whole, bytes);
    }

    static HWY_INLINE V offered(const char* pixels, V flip, V weight, V start) {
        return laterIfGreater(start, hn::Add(hn::Xor(load(pixels), flip), weight));
    }

    static void stage(const Staging& staging, const char* pixels, char* target, Index bytes) {
        const V flip = fromBits(staging.flip), weight = fromBits(staging.weight),
                start = fromBits(staging.start);
        Index at = 0;
        // One vector a turn is so short a loop that its speed depends on where the linker puts it.
#pragma GCC unroll 4
        for (; at + step <= bytes; at += step) store(offered(pixels + at, flip, weight, start), target + at);
        if (at < bytes) storeUpTo(bytes - at, offered(pixels + at, flip, weight, start), target + at);
    }

    static void maximum(std::span<const char* const> sources, std::uint64_t flipped, char* target,
                        Index bytes, const char* upcoming) {
        const V flip = fromBits(flipped);
        const char* first = sources.front();
        const auto others = sources.subspan(1);
        Index at = 0;
        for (; at + 4 * step <= bytes; at += 4 * step) {
            for (Index line = 0; upcoming && line < 4 * step; line += 64)
                __builtin_prefetch(upcoming + at + line);
            V a = load(first + at), b = load(first + at + step);
            V c = load(first + at + 2 * step), d = load(first + at + 3 * step);
            for (const char* source : others) {
                a = laterIfGreater(a, load(source + at));
                b = laterIfGreater(b, load(source + at + step));
                c = laterIfGreater(c, load(source + at + 2 * step));
                d = laterIfGreater(d, load(source + at + 3 * step));
            }
            store(hn::Xor(a, flip), target + at);
            store(hn::Xor(b, flip), target + at + step);
            store(hn::Xor(c, flip), target + at + 2 * step);
            store(hn::Xor(d, flip), target + at + 3 * step);
        }
        for (; at < bytes; at += step) {
            V best = load(first + at);
            for (const char* source : others) best = laterIfGreater(best, load(source + at));
            storeUpTo(bytes - at, hn::Xor(best, flip), target + at);
        }
    }

    static void search(const Staging& staging, std::span<const char* const> taps, char* target, Index bytes,
                       bool streams) {
        const V flip = fromBits(staging.flip), weight = fromBits(staging.weight),
                start = fromBits(staging.start);
        const auto offer = [&](V best, const char* pixels) HWY_ATTR {
            return laterIfGreater(best, hn::Add(hn::Xor(load(pixels), flip), weight));
        };
        const auto searchSingly = [&](Index at, Index end) HWY_ATTR {
            for (; at < end; at += step) {
                V best = start;
                for (const char* tap : taps) best = offer(best, tap + at);
                storeUpTo(end - at, hn::Xor(best, flip), target + at);
            }
        };
        const auto storeAligned = [&](V best, Index at) HWY_ATTR {
            T* to = reinterpret_cast<T*>(target + at);
            return streams ? hn::Stream(hn::Xor(best, flip), D(), to)
                           : hn::Store(hn::Xor(best, flip), D(), to);
        };

        Index at = std::min<Index>(bytes, -reinterpret_cast<std::uintptr_t>(target) % 64);
        searchSingly(0, at);
        for (; at + 4 * step <= bytes; at += 4 * step) {
            // The last tap is the one that reads a new row.
            for (Index line = 0; !taps.empty() && line < 4 * step; line += 64)
                __builtin_prefetch(taps.back() + at + line + 2048);
            V a = start, b = start, c = start, d = start;
            for (const char* tap : taps) {
                a = offer(a, tap + at);
                b = offer(b, tap + at + step);
                c = offer(c, tap + at + 2 * step);
                d = offer(d, tap + at + 3 * step);
            }
            storeAligned(a, at);
            storeAligned(b, at + step);
            storeAligned(c, at + 2 * step);
            storeAligned(d, at + 3 * step);
        }
        searchSingly(at, bytes);
    }

    static RowLoops loops() { return {stage, maximum, search}; }
};

RowLoops chooseLoops(DType lanes) {
    switch (lanes) {
        case DType::UInt8: return Rows<std::uint8_t>::loops();
        case DType::Int16: return Rows<std::int16_t>::loops();
        case DType::Int32: return Rows<std::int32_t>::loops();
        case DType::Int64: return Rows<std::int64_t>::loops();
        case DType::Float64: return Rows<double>::loops();
        default: return Rows<float>::loops();
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(chooseLoops);

RowLoops rowLoopsFor(DType lanes) {
    return HWY_DYNAMIC_DISPATCH(chooseLoops)(lanes);
}

} // namespace loupe::cpu
#endif
