#pragma once

#include "kernels/kernel.h"
#include "kernels/walk.h"

// A copy moves elements without looking at their values.
namespace loupe {

struct CopyParams {
    Walk walk;
    /// The walk starts from this element of x.
    Index first = 0;
    int elementBytes = 4;
};

/// Picks along the middle axis of [outer, extent, inner]. Indices are int64, from 0 to extent - 1.
struct GatherParams {
    DType dtype = DType::Float32;
    Index outer = 1;
    Index extent = 0;
    Index inner = 1;
    Index picks = 0;

    Index resultCount() const { return outer * picks * inner; }
};

using CopyFunction = Buffer(const Context&, const CopyParams&, const Buffer& x);
using GatherFunction = Buffer(const Context&, const GatherParams&, const Buffer& x, const Buffer& indices);
namespace reference {
CopyFunction copy;
GatherFunction gather;
} // namespace reference
namespace cpu {
CopyFunction copy;
GatherFunction gather;
} // namespace cpu
namespace opencl {
CopyFunction copy;
GatherFunction gather;
} // namespace opencl
namespace host {
/// Computes the gradient of gather, in float32 or float64.
GatherFunction scatterAdd;
} // namespace host

inline constexpr Kernel<CopyFunction> copyKernel{"copy", reference::copy, cpu::copy, opencl::copy};
inline constexpr Kernel<GatherFunction> gatherKernel{"gather", reference::gather, cpu::gather,
                                                     opencl::gather};
inline constexpr auto scatterAddKernel = hostKernel("scattering a gradient", host::scatterAdd);

} // namespace loupe
