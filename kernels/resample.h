#pragma once

#include "kernels/kernel.h"

namespace loupe {

/// Each output along the middle axis of [outer, input, inner] is a weighted sum of `taps` inputs, added in
/// order. Sources are int32 [output, taps], and weights have the same shape.
struct ResampleParams {
    /// float32 has float32 weights. uint8 has int32 weights with `fractionBits`, and rounds and clamps.
    DType dtype = DType::Float32;
    Index outer = 1;
    Index input = 1;
    Index output = 1;
    Index inner = 1;
    Index taps = 1;

    static constexpr int fractionBits = 22;

    DType arithmetic() const { return dtype; }
    Index resultCount() const { return outer * output * inner; }
};

using ResampleFunction = Buffer(const Context&, const ResampleParams&, const Buffer& x, const Buffer& sources,
                                const Buffer& weights);
namespace reference {
ResampleFunction resample;
}
namespace cpu {
ResampleFunction resample;
}
namespace opencl {
ResampleFunction resample;
}
/// A source of -1 ends an output's taps early.
inline constexpr Kernel<ResampleFunction> resampleKernel{"resample", reference::resample, cpu::resample,
                                                         opencl::resample};

} // namespace loupe
