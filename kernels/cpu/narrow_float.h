#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/scalar.h"

namespace loupe::cpu {

/// Converts between float32 and a narrower float with no branches, so that loops over it vectorise.
/// Highway's own conversions truncate, or lose infinity and NaN, on some targets.
class NarrowFloat {
public:
    NarrowFloat(DType dtype, FloatRounding rounding) {
        const DTypeInfo& info = infoOf(dtype);
        const int bias = (1 << (info.exponentBits - 1)) - 1;
        droppedBits_ = 23 - info.fractionBits;
        signShift_ = 32 - 8 * info.bytes;
        rebias_ = (127 - bias) << 23;
        // bfloat16 has float32's exponents, so its subnormals need no path of their own.
        smallestNormal_ = bias == 127 ? 0 : rebias_ + (1 << 23);
        unit_ = bias == 127 ? 1 : std::ldexp(1.0F, 1 - bias - info.fractionBits);
        unitsInOne_ = 1 / unit_;
        nearest_ = rounding.towardZero ? 0 : -1;
        highest_ = static_cast<std::int32_t>(encodeFloat(dtype, INFINITY, {.saturate = true}));
        infinity_ = static_cast<std::int32_t>(encodeFloat(dtype, INFINITY, rounding));
        overflowed_ = rounding.towardZero ? highest_ : infinity_;
        nan_ = static_cast<std::int32_t>(encodeFloat(dtype, NAN));
        firstSpecial_ = std::bit_cast<std::int32_t>(static_cast<float>(decodeFloat(dtype, highest_ + 1)));
    }

    [[gnu::always_inline]] float widen(std::uint32_t bits) const {
        const std::uint32_t sign = (bits << signShift_) & signBit;
        const auto magnitude = static_cast<std::int32_t>(bits & (~signBit >> signShift_));
        const std::int32_t normal = (magnitude << droppedBits_) + rebias_;
        const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * unit_);
        std::int32_t wide = normal < smallestNormal_ ? subnormal : normal;
        wide = magnitude > highest_ ? wideNan : wide;
        wide = magnitude == highest_ + 1 ? firstSpecial_ : wide;
        return std::bit_cast<float>(wide | sign);
    }

    [[gnu::always_inline]] std::uint32_t narrow(float value) const {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        const auto magnitude = static_cast<std::int32_t>(bits & ~signBit);

        const std::int32_t rebased = (magnitude < wideInfinity ? magnitude : wideInfinity) - rebias_;
        const std::int32_t half =
            ((1 << (droppedBits_ - 1)) - 1 + ((rebased >> droppedBits_) & 1)) & nearest_;
        const std::int32_t normal = (rebased + half) >> droppedBits_;

        // Adding 2^23 rounds to a whole number, to nearest even.
        const float units = std::bit_cast<float>(magnitude < smallestNormal_ ? magnitude : 0) * unitsInOne_;
        const auto nearestUnits = static_cast<std::int32_t>((units + 0x1p23F) - 0x1p23F);
        const std::int32_t subnormal =
            (nearestUnits & nearest_) | (static_cast<std::int32_t>(units) & ~nearest_);

        std::int32_t result = magnitude < smallestNormal_ ? subnormal : normal;
        result = result > highest_ ? overflowed_ : result;
        result = magnitude == wideInfinity ? infinity_ : result;
        result = magnitude > wideInfinity ? nan_ : result;
        return result | (bits & signBit) >> signShift_;
    }

private:
    static constexpr std::uint32_t signBit = 0x80000000;
    static constexpr std::int32_t wideInfinity = 0x7f800000;
    static constexpr std::int32_t wideNan = 0x7fc00000;

    std::int32_t droppedBits_, signShift_, rebias_, smallestNormal_;
    std::int32_t nearest_; ///< This mask is all ones to round to nearest, and zero to truncate.
    std::int32_t highest_, infinity_, overflowed_, nan_;
    std::int32_t firstSpecial_; ///< This is infinity as a float32, or NaN where the format has none.
    float unit_, unitsInOne_;
};

} // namespace loupe::cpu
