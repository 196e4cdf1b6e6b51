#include "kernels/resample.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer resample(const Context& context, const ResampleParams& params, const Buffer& x, const Buffer& sources,
                const Buffer& weights) {
    Device& device = Device::of(context);
    const Index count = params.resultCount();
    const Buffer result = device.allocate(count * sizeOf(params.dtype));
    device.launch(context, {"resample", typeDefinitions(params.dtype)}, "resample", {count, params.taps},
                  {int32(count), int32(params.input), int32(params.output), int32(params.inner),
                   int32(params.taps), int32(ResampleParams::fractionBits), x, sources, weights, result});
    return result;
}

} // namespace loupe::opencl
