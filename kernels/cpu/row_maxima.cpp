#include "kernels/cpu/row_maxima.h"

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

    static void stage(const Staging& staging, const char* pixels, char* target, Index bytes) {
        const V flip = fromBits(staging.flip), weight = fromBits(staging.weight),
                start = fromBits(staging.start);
        for (Index at = 0; at < bytes; at += step) {
            const V offered = hn::Add(hn::Xor(load(pixels + at), flip), weight);
            storeUpTo(bytes - at, laterIfGreater(start, offered), target + at);
        }
    }

    static void maximum(std::span<const char* const> sources, std::uint64_t flipped, char* target,
                        Index bytes) {
        const V flip = fromBits(flipped);
        const char* first = sources.front();
        const auto others = sources.subspan(1);
        Index at = 0;
        for (; at + 4 * step <= bytes; at += 4 * step) {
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

    static RowLoops loops() { return {stage, maximum}; }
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
