#pragma once

#include "kernels/kernel.h"

namespace loupe {

/// Output element `i` samples the input at `(i + shift) * scale - shift`, in float32.
struct ResizeAxis {
    Index input = 1;
    Index output = 1;
    float scale = 1;
    float shift = 0;
};

/// The image is float32 NHWC, and has at least one row and one column.
struct ResizeParams {
    Index batch = 1;
    ResizeAxis rows;
    ResizeAxis columns;
    Index channels = 1;

    DType arithmetic() const { return DType::Float32; }
    Index outputCount() const { return batch * rows.output * columns.output * channels; }
};

using ResizeFunction = Buffer(const Context&, const ResizeParams&, const Buffer& x);
namespace host {
ResizeFunction resize, resizeGradient;
}
namespace opencl {
ResizeFunction resize;
}
inline constexpr Kernel<ResizeFunction> resizeKernel{"resize", host::resize, host::resize, opencl::resize};
inline constexpr auto resizeGradientKernel = hostKernel("the gradient of a resize", host::resizeGradient);

} // namespace loupe
