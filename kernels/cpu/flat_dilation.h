#pragma once

#include "kernels/flat_filter.h"

namespace loupe::cpu {

/// Fills `values`. Elements are as wide as `lanes`, which must be a dtype that rowLoopsFor takes.
void dilateFlat(const Context& context, const DilationParams& params, DType lanes, const FlatFilter& filter,
                const Buffer& x, const Buffer& values);

/// dilateFlat calls this for a few taps, where one pass at the speed of memory beats sharing work between
/// windows.
void dilateFewTaps(const Context& context, const DilationParams& params, DType lanes,
                   const FlatFilter& filter, const Buffer& x, const Buffer& values);

} // namespace loupe::cpu
