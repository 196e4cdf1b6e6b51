#pragma once

#include "kernels/kernel.h"

namespace loupe {

/// A reduction runs along the middle axis of [outer, extent, inner].
struct ReduceParams {
    DType dtype = DType::Float32;
    Index outer = 1;
    Index extent = 0;
    Index inner = 1;

    static constexpr Index sumBlock = 256;

    DType arithmetic() const { return dtype; }
    Index blocks() const { return std::max<Index>(1, divideUp(extent, sumBlock)); }
};

struct Maxima {
    Buffer values;
    Buffer indices; ///< These are int64.
};

using SumFunction = Buffer(const Context&, const ReduceParams&, const Buffer& x);
namespace host {
SumFunction sumBlocks;
/// The first of equals wins, and so does the first NaN. `extent` is at least 1.
Maxima findMaxima(const Context&, const ReduceParams&, const Buffer& x);
} // namespace host
namespace opencl {
SumFunction sumBlocks;
}

/// Sums each run of `sumBlock` elements of a compute dtype in order, giving [outer, blocks, inner].
/// Repeating it gives a total that is the same on every backend and at any thread count.
inline constexpr Kernel<SumFunction> sumBlocksKernel{"sum", host::sumBlocks, host::sumBlocks,
                                                     opencl::sumBlocks};
inline constexpr auto maximaKernel = hostKernel("finding maxima", host::findMaxima);

} // namespace loupe
