#include <fmt/core.h>

#include "kernels/cast.h"
#include "tests/parity/parity.h"

namespace loupe::parity {
namespace {

/// Returns the combinations of rules that bear on this pair.
std::vector<CastParams> rulesFor(DType from, DType to) {
    std::vector<CastParams> all;
    for (const bool first : {false, true}) {
        for (const bool second : {false, true}) {
            if (isFloat(partOf(to))) {
                all.push_back({.floatRounding = {first, second}});
                if (isNarrowFloat(to) && sizeOf(from) > 2)
                    all.push_back({.floatRounding = {first, second}, .viaFloat32 = true});
            } else if (isInteger(to) && isFloat(partOf(from))) {
                all.push_back({.nearestInteger = first, .wrapFloats = second});
                all.push_back({.nearestInteger = first, .wrapIntegers = second, .viaInteger = DType::Int32});
                if (second) all.push_back({.nearestInteger = first, .viaInteger = DType::Int64});
            } else if (first) {
                all.push_back({.wrapIntegers = second, .realPartOnly = second});
            }
        }
    }
    return all;
}

void castToEverything(DType from, const Buffer& x, const Check& check) {
    for (const DTypeInfo& target : allDTypes) {
        if (target.dtype == from || target.dtype == DType::String) continue;
        int variant = 0;
        for (CastParams params : rulesFor(from, target.dtype)) {
            params.from = from;
            params.to = target.dtype;
            params.count = static_cast<Index>(x.bytes()) / sizeOf(from);
            check({fmt::format("{} {} to {}, rules {}", params.count, nameOf(from), target.name, variant++),
                   {x},
                   [=](const Context& context, const Inputs& in) {
                       return Outputs{{"y", params.to, castKernel(context, params, in[0])}};
                   }});
        }
    }
}

} // namespace

void everyNarrowCast(Random&, const Check& check) {
    for (const DTypeInfo& source : allDTypes) {
        if (source.bytes > 2) continue;
        const Index patterns = source.dtype == DType::Bool ? 2 : Index{1} << 8 * source.bytes;
        const Buffer x = Buffer::allocate(patterns * source.bytes);
        for (Index bits = 0; bits < patterns; ++bits) storeBits(x.data(), bits, source.bytes, bits);
        castToEverything(source.dtype, x, check);
    }
}

void wideCasts(Random& random, const Check& check) {
    for (const DTypeInfo& source : allDTypes) {
        if (source.bytes <= 2 || source.dtype == DType::String) continue;
        for (const Index count : {0, 1, 30011})
            castToEverything(source.dtype, random.values(source.dtype, count, 2), check);
    }
}

} // namespace loupe::parity
