#include "kernels/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace loupe {
namespace {

static_assert(std::numeric_limits<Exact>::digits >= 64, "Exact must hold every 64-bit integer");
static_assert(std::endian::native == std::endian::little);

constexpr Exact infinity = std::numeric_limits<Exact>::infinity();
constexpr Exact twoTo64 = 18446744073709551616.0L;

struct FloatLayout {
    int fractionBits;
    int lowestNormalExponent;
    std::uint64_t signBit;
    std::uint64_t highestFinite;
    /// float8_e4m3fn spends its top exponent on numbers, and keeps one pattern for NaN.
    bool hasInfinity;
};

constexpr FloatLayout layoutOf(DType dtype) {
    const DTypeInfo& info = infoOf(dtype);
    const std::uint64_t signBit = std::uint64_t{1} << (info.exponentBits + info.fractionBits);
    const bool hasInfinity = dtype != DType::Float8E4M3;
    const std::uint64_t specialPatterns = hasInfinity ? std::uint64_t{1} << info.fractionBits : 1;
    return {info.fractionBits, 2 - (1 << (info.exponentBits - 1)), signBit, signBit - specialPatterns - 1,
            hasInfinity};
}

std::uint64_t encodeMagnitude(const FloatLayout& layout, Exact magnitude, FloatRounding rounding) {
    const std::uint64_t overflowed = layout.highestFinite + (rounding.saturate ? 0 : 1);
    if (magnitude == 0) return 0;
    if (magnitude == infinity) return overflowed;

    // Count in units of the last place. A carry out of the fraction raises the exponent by itself.
    const int exponent = std::max(std::ilogb(magnitude), layout.lowestNormalExponent);
    const Exact units = std::scalbn(magnitude, layout.fractionBits - exponent);
    const Exact whole = rounding.towardZero ? std::trunc(units) : std::rint(units);
    const Exact bits =
        std::scalbn(Exact(exponent - layout.lowestNormalExponent), layout.fractionBits) + whole;
    if (bits <= layout.highestFinite) return static_cast<std::uint64_t>(bits);
    return rounding.towardZero ? layout.highestFinite : overflowed;
}

} // namespace

std::uint64_t loadBits(const void* data, std::int64_t index, int bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(data) + index * bytes, bytes);
    return bits;
}

void storeBits(void* data, std::int64_t index, int bytes, std::uint64_t bits) {
    std::memcpy(static_cast<char*>(data) + index * bytes, &bits, bytes);
}

Exact decodeFloat(DType dtype, std::uint64_t bits) {
    if (dtype == DType::Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (dtype == DType::Float64) return std::bit_cast<double>(bits);

    const FloatLayout layout = layoutOf(dtype);
    const std::uint64_t magnitude = bits & (layout.signBit - 1);
    const Exact sign = (bits & layout.signBit) != 0 ? -1 : 1;
    if (layout.hasInfinity && magnitude == layout.highestFinite + 1) return sign * infinity;
    if (magnitude > layout.highestFinite) return std::numeric_limits<Exact>::quiet_NaN();

    const int aboveLowest = std::max(static_cast<int>(magnitude >> layout.fractionBits) - 1, 0);
    const std::uint64_t units = magnitude - (std::uint64_t(aboveLowest) << layout.fractionBits);
    return sign * std::scalbn(Exact(units), aboveLowest + layout.lowestNormalExponent - layout.fractionBits);
}

std::uint64_t encodeFloat(DType dtype, Exact value, FloatRounding rounding) {
    const FloatLayout layout = layoutOf(dtype);
    if (std::isnan(value)) return (layout.highestFinite + 1) | std::uint64_t{1} << (layout.fractionBits - 1);
    return (std::signbit(value) ? layout.signBit : 0) | encodeMagnitude(layout, std::fabs(value), rounding);
}

Exact roundToFloat(DType dtype, Exact value, FloatRounding rounding) {
    if (dtype == DType::Float32 && !rounding.towardZero && !rounding.saturate)
        return static_cast<float>(value);
    return decodeFloat(dtype, encodeFloat(dtype, value, rounding));
}

Exact lowestOf(DType dtype) {
    if (isFloat(dtype)) return -highestOf(dtype);
    return isSigned(dtype) ? -highestOf(dtype) - 1 : 0;
}

Exact highestOf(DType dtype) {
    if (isFloat(dtype)) return decodeFloat(dtype, layoutOf(dtype).highestFinite);
    if (dtype == DType::Bool) return 1;
    return ~std::uint64_t{0} >> (64 - 8 * sizeOf(dtype) + (isSigned(dtype) ? 1 : 0));
}

Exact loadExact(DType dtype, const void* data, std::int64_t index) {
    const std::uint64_t bits = loadBits(data, index, sizeOf(dtype));
    if (isFloat(dtype)) return decodeFloat(dtype, bits);
    if (!isSigned(dtype)) return bits;
    const int unused = 64 - 8 * sizeOf(dtype);
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

void storeExact(DType dtype, void* data, std::int64_t index, Exact value) {
    std::uint64_t bits = 0;
    if (isFloat(dtype)) {
        bits = encodeFloat(dtype, value);
    } else if (dtype == DType::Bool) {
        bits = value != 0 ? 1 : 0;
    } else {
        const Exact magnitude = std::fabs(value);
        bits = static_cast<std::uint64_t>(magnitude < twoTo64 ? magnitude : std::fmod(magnitude, twoTo64));
        if (value < 0) bits = 0 - bits;
    }
    storeBits(data, index, sizeOf(dtype), bits);
}

} // namespace loupe
