#pragma once

#include "kernels/kernel.h"

namespace loupe {

/// A reduction runs along the middle axis of [outer, extent, inner].
struct ReduceParams {
    DType dtype = DType::Float32;
    Index outer = 1;
    Index extent = 0;
    Index inner = 1;
    /// A sum becomes a product.
    bool multiplies = false;
    /// Maxima become minima.
    bool smallest = false;

    static constexpr Index sumBlock = 256;

    DType arithmetic() const { return dtype; }
    Index blocks() const { return std::max<Index>(1, divideUp(extent, sumBlock)); }
};

struct Maxima {
    Buffer values;
    Buffer indices; ///< These are int64.
};

using SumFunction = Buffer(const Context&, const ReduceParams&, const Buffer& x);
using MaximaFunction = Maxima(const Context&, const ReduceParams&, const Buffer& x);
namespace host {
SumFunction sumBlocks;
MaximaFunction findMaxima;
} // namespace host
namespace opencl {
SumFunction sumBlocks;
MaximaFunction findMaxima;
} // namespace opencl

/// Sums each run of `sumBlock` elements of a compute dtype in order, giving [outer, blocks, inner].
/// Repeating it gives a total that is the same on every backend and at any thread count.
inline constexpr Kernel<SumFunction> sumBlocksKernel{"sum", host::sumBlocks, host::sumBlocks,
                                                     opencl::sumBlocks};
/// The first of equals wins, and so does the first NaN. `extent` is at least 1.
inline constexpr Kernel<MaximaFunction> maximaKernel{"finding maxima", host::findMaxima, host::findMaxima,
                                                     opencl::findMaxima};

} // namespace loupe
