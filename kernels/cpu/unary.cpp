#include <cmath>

#include "kernels/elementwise.h"

namespace loupe::cpu {

Buffer unary(const Context& context, const UnaryParams& params, const Buffer& x) {
    if (params.function != Unary::Sigmoid || params.dtype != DType::Float32)
        return reference::unary(context, params, x);
    // A detector's head spends its time here. With the calls in a pass of their own, the divisions are
    // vectors.
    const Buffer result = Buffer::allocate(x.bytes());
    context.forTiles(params.count, 8 * sizeof(float), [&](Index begin, Index end) {
        const float* in = x.as<float>();
        float* out = result.as<float>();
        for (Index i = begin; i < end; ++i) out[i] = std::exp(-in[i]);
        for (Index i = begin; i < end; ++i) out[i] = 1 / (1 + out[i]);
    });
    return result;
}

} // namespace loupe::cpu
