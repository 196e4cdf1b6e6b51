#pragma once

#include "kernels/kernel.h"
#include "kernels/walk.h"

namespace loupe {

struct SelectParams {
    /// The walk's operands are the condition, x and y.
    Walk walk;
    int elementBytes = 4;
};

using SelectFunction = Buffer(const Context&, const SelectParams&, const Buffer& condition, const Buffer& x,
                              const Buffer& y);
namespace reference {
SelectFunction select;
}
namespace cpu {
SelectFunction select;
}
namespace opencl {
SelectFunction select;
}
inline constexpr Kernel<SelectFunction> selectKernel{"select", reference::select, cpu::select,
                                                     opencl::select};

} // namespace loupe
