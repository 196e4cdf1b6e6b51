#include "kernels/elementwise.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer binary(const Context& context, const BinaryParams& params, const Buffer& x, const Buffer& y) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(params.walk.count() * params.resultBytes());
    device.launch(context, {"elementwise", typeDefinitions(params.dtype)},
                  isComparison(params.function) ? "compare" : "arithmetic", {params.walk.count()},
                  {params.function, DeviceWalk(params.walk), x, y, result});
    return result;
}

Buffer unary(const Context& context, const UnaryParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(x.bytes());
    device.launch(context, {"elementwise", typeDefinitions(params.dtype)}, "evaluate", {params.count},
                  {params.function, int32(params.count), x, result});
    return result;
}

} // namespace loupe::opencl
