#include "kernels/copy.h"

namespace loupe::host {
namespace {

template <class T>
void scatterSlices(const GatherParams& params, const T* x, const Index* indices, T* result, Index begin,
                   Index end) {
    for (Index slice = begin; slice < end; ++slice) {
        for (Index pick = 0; pick < params.picks; ++pick) {
            const T* from = x + (slice * params.picks + pick) * params.inner;
            T* to = result + (slice * params.extent + indices[pick]) * params.inner;
            for (Index i = 0; i < params.inner; ++i) to[i] += from[i];
        }
    }
}

} // namespace

Buffer scatterAdd(const Context& context, const GatherParams& params, const Buffer& x,
                  const Buffer& indices) {
    const Buffer result = Buffer::zeros(params.outer * params.extent * params.inner * sizeOf(params.dtype));
    context.forTiles(
        params.outer, params.picks * params.inner * sizeOf(params.dtype), [&](Index begin, Index end) {
            if (params.dtype == DType::Float32) {
                scatterSlices(params, x.as<float>(), indices.as<Index>(), result.as<float>(), begin, end);
            } else {
                scatterSlices(params, x.as<double>(), indices.as<Index>(), result.as<double>(), begin, end);
            }
        });
    return result;
}

} // namespace loupe::host
