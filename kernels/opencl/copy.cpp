#include "kernels/copy.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer copy(const Context& context, const CopyParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(params.walk.count() * params.elementBytes);
    const std::string kernel = "copy_" + std::to_string(params.elementBytes);
    device.launch(context, {"copy"}, kernel.c_str(), {params.walk.count()},
                  {DeviceWalk(params.walk), int32(params.first), x, result});
    return result;
}

Buffer gather(const Context& context, const GatherParams& params, const Buffer& x, const Buffer& indices) {
    Device& device = Device::of(context);
    const Index count = params.resultCount();
    const Buffer result = device.allocate(count * sizeOf(params.dtype));
    const std::string kernel = "gather_" + std::to_string(sizeOf(params.dtype));
    device.launch(
        context, {"copy"}, kernel.c_str(), {count},
        {int32(count), int32(params.extent), int32(params.inner), int32(params.picks), x, indices, result});
    return result;
}

} // namespace loupe::opencl
