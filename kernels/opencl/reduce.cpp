#include "kernels/reduce.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer sumBlocks(const Context& context, const ReduceParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Index count = params.outer * params.blocks() * params.inner;
    const Buffer sums = device.allocate(count * sizeOf(params.dtype));
    device.launch(context, {"reduce", typeDefinitions(params.dtype)}, "sum_blocks",
                  {count, std::min(params.extent, ReduceParams::sumBlock)},
                  {int32(count), int32(params.extent), int32(params.inner), int32(params.blocks()),
                   int32(ReduceParams::sumBlock), int32(params.multiplies), x, sums});
    return sums;
}

Maxima findMaxima(const Context& context, const ReduceParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Index count = params.outer * params.inner;
    const Maxima found{device.allocate(count * sizeOf(params.dtype)), device.allocate(count * sizeof(Index))};
    device.launch(context, {"reduce", typeDefinitions(params.dtype)}, "find_maxima", {count, params.extent},
                  {int32(count), int32(params.extent), int32(params.inner), int32(params.smallest), x,
                   found.values, found.indices});
    return found;
}

} // namespace loupe::opencl
