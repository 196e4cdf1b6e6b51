#pragma once

#include "kernels/kernel.h"

namespace loupe {

struct WhereParams {
    Shape shape;
};

struct WhereResult {
    Buffer indices; ///< These are int64 [count, rank].
    Index count = 0;
};

/// Returns the size of the indices. Throws Error past the limit on elements.
std::size_t whereResultBytes(const WhereParams& params, Index count);

using WhereFunction = WhereResult(const Context&, const WhereParams&, const Buffer& mask);
namespace reference {
WhereFunction where;
}
namespace cpu {
WhereFunction where;
}
namespace opencl {
WhereFunction where;
}
inline constexpr Kernel<WhereFunction> whereKernel{"where", reference::where, cpu::where, opencl::where};

} // namespace loupe
