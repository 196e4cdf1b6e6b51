#include "kernels/cpu/cast_float32.h"

#include <cmath>

#include "kernels/cpu/streaming.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cast_float32.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Before AVX2, Highway's float16 truncates and loses infinity and NaN.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

using Floats = hn::ScalableTag<float>;
using Integers = hn::RebindToSigned<Floats>;

/// Each of these converts one vector of floats.
struct ToByte {
    bool nearest;
    bool wraps;
    /// A value of this or more gives 0, because the integer in between takes its minimum.
    float zeroFrom;

    HWY_INLINE auto operator()(hn::Vec<Floats> value) const {
        const Floats d;
        if (nearest) value = hn::Round(value);
        hn::Vec<Integers> whole;
        if (wraps) {
            value = hn::IfThenElseZero(hn::Lt(hn::Abs(value), hn::Set(d, 0x1p31F)), value);
            whole = hn::And(hn::ConvertTo(Integers(), value), hn::Set(Integers(), 255));
        } else {
            const auto counts = hn::AndNot(hn::Ge(value, hn::Set(d, zeroFrom)), hn::Gt(value, hn::Zero(d)));
            whole = hn::ConvertTo(Integers(), hn::IfThenElseZero(counts, hn::Min(value, hn::Set(d, 255))));
        }
        return hn::DemoteTo(hn::Rebind<std::uint8_t, Floats>(), whole);
    }
};

struct ToHalf {
    HWY_INLINE auto operator()(hn::Vec<Floats> value) const {
        return hn::BitCast(hn::Rebind<std::uint16_t, Floats>(),
                           hn::DemoteTo(hn::Rebind<hwy::float16_t, Floats>(), value));
    }
};

struct ToBFloat16 {
    HWY_INLINE auto operator()(hn::Vec<Floats> value) const {
        const hn::RebindToUnsigned<Floats> du;
        const auto bits = hn::BitCast(du, value);
        const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1));
        const auto rounded = hn::Add(hn::Add(bits, odd), hn::Set(du, 0x7fff));
        const auto nan = hn::Or(hn::And(bits, hn::Set(du, 0x80000000)), hn::Set(du, 0x7fc00000));
        const auto chosen = hn::IfThenElse(hn::RebindMask(du, hn::Eq(value, value)), rounded, nan);
        return hn::DemoteTo(hn::Rebind<std::uint16_t, Floats>(),
                            hn::BitCast(Integers(), hn::ShiftRight<16>(chosen)));
    }
};

template <class To, class Convert>
Index convertLines(const float* x, const Buffer& y, Index begin, Index end, const Convert convert) {
    constexpr Index step = 64;
    const hn::Rebind<To, Floats> narrow;
    const hn::Full128<To> piece;
    const bool streams = isStreamed(y);
    To* const results = y.as<To>();
    for (; begin + step <= end; begin += step) {
        HWY_ALIGN To lines[step];
        To* out = streams ? lines : results + begin;
        for (std::size_t i = 0; i < step; i += hn::Lanes(narrow))
            hn::StoreU(convert(hn::LoadU(Floats(), x + begin + i)), narrow, out + i);
        for (std::size_t i = 0; streams && i < step; i += hn::Lanes(piece))
            hn::Stream(hn::Load(piece, lines + i), piece, results + begin + i);
    }
    return begin;
}

Index castLines(const CastParams& params, const Buffer& x, const Buffer& y, Index begin, Index end) {
    const float* values = x.as<float>();
    if (params.to == DType::UInt8) {
        const float zeroFrom = !params.viaInteger                  ? NAN
                               : params.viaInteger == DType::Int32 ? 0x1p31F
                                                                   : 0x1p63F;
        const bool wraps = params.viaInteger ? params.wrapIntegers : params.wrapFloats;
        return convertLines<std::uint8_t>(values, y, begin, end,
                                          ToByte{params.nearestInteger, wraps, zeroFrom});
    }
    if (params.floatRounding.towardZero || params.floatRounding.saturate) return begin;
    if (params.to == DType::Float16) return convertLines<std::uint16_t>(values, y, begin, end, ToHalf());
    if (params.to == DType::BFloat16) return convertLines<std::uint16_t>(values, y, begin, end, ToBFloat16());
    return begin;
}

#else

Index castLines(const CastParams&, const Buffer&, const Buffer&, Index begin, Index) {
    return begin;
}

#endif

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(castLines);

Index castFloat32Directly(const CastParams& params, const Buffer& x, const Buffer& y, Index begin,
                          Index end) {
    return params.from == DType::Float32 ? HWY_DYNAMIC_DISPATCH(castLines)(params, x, y, begin, end) : begin;
}

} // namespace loupe::cpu
#endif
