#include "kernels/resample.h"

#include <algorithm>

namespace loupe::reference {

Buffer resample(const Context& context, const ResampleParams& params, const Buffer& x, const Buffer& sources,
                const Buffer& weights) {
    const Buffer result = Buffer::allocate(params.resultCount() * sizeOf(params.dtype));
    const bool fixedPoint = params.dtype == DType::UInt8;
    context.forTiles(params.resultCount(), params.taps * sizeOf(params.dtype), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Index line = i / params.inner;
            const Index firstTap = line % params.output * params.taps;
            float sum = 0;
            std::int32_t fixedSum = 1 << (ResampleParams::fractionBits - 1);
            for (Index tap = firstTap; tap < firstTap + params.taps; ++tap) {
                const Index source = sources.as<std::int32_t>()[tap];
                if (source < 0) break;
                const Index at =
                    (line / params.output * params.input + source) * params.inner + i % params.inner;
                if (fixedPoint) {
                    fixedSum += x.as<std::uint8_t>()[at] * weights.as<std::int32_t>()[tap];
                } else {
                    sum += x.as<float>()[at] * weights.as<float>()[tap];
                }
            }
            if (fixedPoint) {
                result.as<std::uint8_t>()[i] = std::clamp(fixedSum >> ResampleParams::fractionBits, 0, 255);
            } else {
                result.as<float>()[i] = sum;
            }
        }
    });
    return result;
}

} // namespace loupe::reference
