#pragma once

#include "kernels/kernel.h"
#include "kernels/scalar.h"

namespace loupe {

struct CastParams {
    DType from = DType::Float32;
    DType to = DType::Float32;
    Index count = 0;

    FloatRounding floatRounding;
    /// A float narrower than float32 is reached through float32.
    bool viaFloat32 = false;

    /// Float to integer rounds to nearest even instead of toward zero.
    bool nearestInteger = false;
    /// Float to integer wraps instead of saturating.
    bool wrapFloats = false;
    /// Integer to integer wraps instead of saturating.
    bool wrapIntegers = true;
    /// A float is first cast to this signed dtype, giving its minimum for NaN or out of range as x86 does,
    /// and then goes on as integer to integer.
    std::optional<DType> viaInteger;

    /// Complex to bool ignores the imaginary part.
    bool realPartOnly = false;
};

using CastFunction = Buffer(const Context&, const CastParams&, const Buffer& x);
namespace reference {
CastFunction cast;
/// Casts one real value. This is the definition that every backend is held to.
Exact castValue(const CastParams& params, Exact value, bool fromFloat);
} // namespace reference
namespace cpu {
CastFunction cast;
}
namespace opencl {
CastFunction cast;
}
/// Casts between any two dtypes but string.
inline constexpr Kernel<CastFunction> castKernel{"cast", reference::cast, cpu::cast, opencl::cast};

enum class FloatText { Shortest, EightDigits, SixDecimals };

struct TextCastParams {
    CastParams cast;
    FloatText floatText = FloatText::Shortest;
};

/// These are the values of a cast's `.change` output.
enum class Change : std::uint8_t {
    None,
    Rounded,
    Saturated,
    Wrapped,
    Overflowed,
    FlushedToZero,
    NanLost,
    ImaginaryDropped,
};

struct CastDamage {
    Buffer change; ///< Each element is a Change.
    Buffer error;  ///< Each is result minus source, as float64.
};

namespace host {
/// Throws Error that names the element, for text that is not a number.
Buffer castText(const Context&, const TextCastParams&, const Buffer& x);
CastDamage castDamage(const Context&, const CastParams&, const Buffer& x, const Buffer& y);
} // namespace host
inline constexpr auto textCastKernel = hostKernel("a cast of strings", host::castText);
inline constexpr auto castDamageKernel = hostKernel("measuring a cast's change", host::castDamage);

} // namespace loupe
