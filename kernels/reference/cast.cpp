#include "kernels/cast.h"

#include <algorithm>
#include <cmath>

namespace loupe::reference {
namespace {

Exact toFloat(const CastParams& params, Exact value) {
    const DType target = partOf(params.to);
    if (params.viaFloat32 && isNarrowFloat(target)) value = roundToFloat(DType::Float32, value);
    return roundToFloat(target, value, params.floatRounding);
}

/// A value that is left out of range here wraps when it is stored.
Exact toInteger(const CastParams& params, Exact value, bool fromFloat) {
    bool wraps = params.wrapIntegers;
    if (fromFloat) {
        value = params.nearestInteger ? std::rint(value) : std::trunc(value);
        if (const auto via = params.viaInteger) {
            if (!(value >= lowestOf(*via) && value <= highestOf(*via))) value = lowestOf(*via);
        } else {
            wraps = params.wrapFloats;
        }
    }
    if (std::isnan(value) || (wraps && std::isinf(value))) return 0;
    return wraps ? value : std::clamp(value, lowestOf(params.to), highestOf(params.to));
}

} // namespace

Exact castValue(const CastParams& params, Exact value, bool fromFloat) {
    if (params.to == DType::Bool) return value != 0 ? 1 : 0;
    return isInteger(params.to) ? toInteger(params, value, fromFloat) : toFloat(params, value);
}

// Each element is read exactly, converted by the rules above, and stored.
Buffer cast(const Context& context, const CastParams& params, const Buffer& x) {
    const DType from = partOf(params.from);
    const DType to = partOf(params.to);
    const Buffer y = Buffer::allocate(params.count * sizeOf(params.to));
    context.forTiles(params.count, sizeOf(params.from) + sizeOf(params.to), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Exact real = loadExact(from, x.data(), isComplex(params.from) ? 2 * i : i);
            const Exact imaginary = isComplex(params.from) ? loadExact(from, x.data(), 2 * i + 1) : 0;
            if (isComplex(params.to)) {
                storeExact(to, y.data(), 2 * i, toFloat(params, real));
                storeExact(to, y.data(), 2 * i + 1, toFloat(params, imaginary));
            } else if (to == DType::Bool && imaginary != 0 && !params.realPartOnly) {
                storeExact(to, y.data(), i, 1);
            } else {
                storeExact(to, y.data(), i, castValue(params, real, isFloat(from)));
            }
        }
    });
    return y;
}

} // namespace loupe::reference
