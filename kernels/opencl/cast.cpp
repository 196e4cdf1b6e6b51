#include "kernels/cast.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

// These two are as cast.cl declares them.
struct Format {
    std::int32_t kind, bytes, parts, exponentBits, fractionBits, hasInfinity;
};
struct Rules {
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

} // namespace

Buffer cast(const Context& context, const CastParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Rules rules{params.floatRounding.towardZero,
                      params.floatRounding.saturate,
                      params.viaFloat32,
                      params.nearestInteger,
                      params.wrapFloats,
                      params.wrapIntegers,
                      params.viaInteger ? 8 * sizeOf(*params.viaInteger) : 0,
                      params.realPartOnly};
    const Buffer y = device.allocate(params.count * sizeOf(params.to));
    device.launch(context, {"cast"}, "cast", {params.count, 8},
                  {int32(params.count), formatOf(params.from), formatOf(params.to), rules, x, y});
    return y;
}

} // namespace loupe::opencl
