#include "kernels/select.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer select(const Context& context, const SelectParams& params, const Buffer& condition, const Buffer& x,
              const Buffer& y) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(params.walk.count() * params.elementBytes);
    const std::string kernel = "select_" + std::to_string(params.elementBytes);
    device.launch(context, {"select"}, kernel.c_str(), {params.walk.count()},
                  {DeviceWalk(params.walk), condition, x, y, result});
    return result;
}

} // namespace loupe::opencl
