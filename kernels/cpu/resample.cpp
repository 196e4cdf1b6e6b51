#include "kernels/resample.h"

#include <algorithm>

namespace loupe::cpu {
namespace {

/// Makes output lines [begin, end). A line's sums are made side by side, so that the loop over them
/// vectorises.
template <class Pixel, class Sum>
void resampleLines(const ResampleParams& params, const Pixel* x, const std::int32_t* sources,
                   const Sum* weights, Pixel* result, Index begin, Index end) {
    constexpr bool fixedPoint = std::is_integral_v<Sum>;
    constexpr Index width = 1024;
    Sum sums[width];
    for (Index line = begin; line < end; ++line) {
        const Index firstTap = line % params.output * params.taps;
        const Pixel* image = x + line / params.output * params.input * params.inner;
        for (Index first = 0; first < params.inner; first += width) {
            const Index count = std::min(width, params.inner - first);
            std::fill_n(sums, count, fixedPoint ? 1 << (ResampleParams::fractionBits - 1) : 0);
            for (Index tap = firstTap; tap < firstTap + params.taps && sources[tap] >= 0; ++tap) {
                const Pixel* source = image + sources[tap] * params.inner + first;
                for (Index i = 0; i < count; ++i) sums[i] += source[i] * weights[tap];
            }
            Pixel* target = result + line * params.inner + first;
            for (Index i = 0; i < count; ++i) {
                if constexpr (fixedPoint) {
                    target[i] = std::clamp(sums[i] >> ResampleParams::fractionBits, 0, 255);
                } else {
                    target[i] = sums[i];
                }
            }
        }
    }
}

} // namespace

Buffer resample(const Context& context, const ResampleParams& params, const Buffer& x, const Buffer& sources,
                const Buffer& weights) {
    const Buffer result = Buffer::allocate(params.resultCount() * sizeOf(params.dtype));
    const auto* taps = sources.as<std::int32_t>();
    context.forTiles(
        params.outer * params.output, params.inner * params.taps * sizeOf(params.dtype),
        [&](Index begin, Index end) {
            if (params.dtype == DType::UInt8)
                return resampleLines(params, x.as<std::uint8_t>(), taps, weights.as<std::int32_t>(),
                                     result.as<std::uint8_t>(), begin, end);
            resampleLines(params, x.as<float>(), taps, weights.as<float>(), result.as<float>(), begin, end);
        });
    return result;
}

} // namespace loupe::cpu
