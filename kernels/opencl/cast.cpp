#include "kernels/cast.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

// These two must match Format and Rules in cast.cl.
struct Format {
    std::int32_t kind, bytes, parts, exponentBits, fractionBits, hasInfinity;
};
struct CastRules {
    std::int32_t towardZero, saturateFloats, viaFloat32, nearestInteger, wrapFloats, wrapIntegers,
        viaIntegerBits, realPartOnly;
};

Format formatOf(DType dtype) {
    const DTypeInfo& part = infoOf(partOf(dtype));
    return {static_cast<std::int32_t>(part.kind),
            part.bytes,
            isComplex(dtype) ? 2 : 1,
            part.exponentBits,
            part.fractionBits,
            dtype != DType::Float8E4M3};
}

/// This must match Rules in vector_cast.cl.
struct VectorRules {
    std::int32_t from, to, nearestInteger, whenNan, whenAbove, lowest, highest;
};

/// Returns nothing for a cast that vector_cast.cl does not do.
std::optional<VectorRules> vectorRulesFor(const CastParams& p) {
    const auto fitsFloat = [](DType dtype) {
        return dtype == DType::Float32 || sizeOf(dtype) == 2 || (sizeOf(dtype) == 1 && !isFloat(dtype));
    };
    if (!fitsFloat(p.from) || !(fitsFloat(p.to) || p.to == DType::Int32)) return std::nullopt;
    if (isFloat(p.to) && (p.floatRounding.towardZero || p.floatRounding.saturate)) return std::nullopt;
    VectorRules rules{static_cast<std::int32_t>(p.from),
                      static_cast<std::int32_t>(p.to),
                      p.nearestInteger,
                      INT32_MIN,
                      INT32_MIN,
                      INT32_MIN,
                      INT32_MAX};
    if (!isInteger(p.to)) return rules;

    const bool direct = isFloat(p.from) && !p.viaInteger;
    const bool wraps = direct ? p.wrapFloats : p.wrapIntegers;
    // Past the range of int32 a float is a multiple of 256, so only a byte wraps correctly without more bits.
    const bool needsMoreBits = isFloat(p.from) && (direct ? wraps : p.viaInteger != DType::Int32);
    if (needsMoreBits && !(wraps && sizeOf(p.to) == 1)) return std::nullopt;
    if (direct && !wraps) rules.whenNan = 0, rules.whenAbove = INT32_MAX;
    if (!wraps) {
        rules.lowest = static_cast<std::int32_t>(lowestOf(p.to));
        rules.highest = static_cast<std::int32_t>(highestOf(p.to));
    }
    return rules;
}

} // namespace

Buffer cast(const Context& context, const CastParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Buffer y = device.allocate(params.count * sizeOf(params.to));
    if (const std::optional<VectorRules> rules = vectorRulesFor(params)) {
        const Index vectors = divideUp(params.count, device.vectorWidth());
        device.launch(context, {"vector_cast"}, "cast_vectors", {vectors, 8}, {int32(vectors), *rules, x, y});
        return y;
    }
    const CastRules rules{params.floatRounding.towardZero,
                          params.floatRounding.saturate,
                          params.viaFloat32,
                          params.nearestInteger,
                          params.wrapFloats,
                          params.wrapIntegers,
                          params.viaInteger ? 8 * sizeOf(*params.viaInteger) : 0,
                          params.realPartOnly};

    device.launch(context, {"cast"}, "cast", {params.count, 8},
                  {int32(params.count), formatOf(params.from), formatOf(params.to), rules, x, y});
    return y;
}

} // namespace loupe::opencl
