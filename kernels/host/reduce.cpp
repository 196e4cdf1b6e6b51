#include "kernels/reduce.h"

#include <cmath>

#include "kernels/elementwise.h"

namespace loupe::host {

Buffer sumBlocks(const Context& context, const ReduceParams& params, const Buffer& x) {
    const Index blocks = params.blocks();
    const Buffer result = Buffer::zeros(params.outer * blocks * params.inner * sizeOf(params.dtype));
    visitComputeType(params.dtype, [&]<class T>(T) {
        using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        const Index blockBytes = std::min(params.extent, ReduceParams::sumBlock) * params.inner * sizeof(T);
        context.forTiles(params.outer * blocks, blockBytes, [&](Index begin, Index end) {
            for (Index block = begin; block < end; ++block) {
                T* sums = result.as<T>() + block * params.inner;
                const Index first = block % blocks * ReduceParams::sumBlock;
                if (params.multiplies) std::fill_n(sums, params.inner, T{1});
                for (Index k = first; k < std::min(params.extent, first + ReduceParams::sumBlock); ++k) {
                    const T* row = x.as<T>() + (block / blocks * params.extent + k) * params.inner;
                    for (Index i = 0; i < params.inner; ++i) {
                        const Wrapping total = sums[i], term = row[i];
                        sums[i] = static_cast<T>(params.multiplies ? total * term : total + term);
                    }
                }
            }
        });
    });
    return result;
}

Maxima findMaxima(const Context& context, const ReduceParams& params, const Buffer& x) {
    const Index count = params.outer * params.inner;
    const Maxima result{Buffer::allocate(count * sizeOf(params.dtype)),
                        Buffer::allocate(count * sizeof(Index))};
    visitComputeType(params.dtype, [&]<class T>(T) {
        context.forTiles(count, params.extent * sizeof(T), [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const T* line =
                    x.as<T>() + i / params.inner * params.extent * params.inner + i % params.inner;
                Index best = 0;
                T extreme = line[0];
                for (Index k = 1; k < params.extent; ++k) {
                    const T value = line[k * params.inner];
                    if (params.smallest ? value >= extreme : value <= extreme) continue;
                    if (std::isnan(extreme)) break;
                    best = k;
                    extreme = value;
                }
                result.values.as<T>()[i] = extreme;
                result.indices.as<Index>()[i] = best;
            }
        });
    });
    return result;
}

} // namespace loupe::host
