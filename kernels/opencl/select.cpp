#include "kernels/select.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer select(const Context& context, const SelectParams& params, const Buffer& condition, const Buffer& x,
              const Buffer& y) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(params.walk.count() * params.elementBytes);
    const Walk& walk = params.walk;
    std::int32_t scalars = 0;
    bool inVectors = params.elementBytes <= 8;
    for (std::size_t operand = 0; operand < 3; ++operand) {
        scalars |= walk.isScalar(operand) << operand;
        inVectors &= walk.isScalar(operand) || walk.isDense(operand);
    }
    if (inVectors) {
        const Index vectors = divideUp(walk.count(), device.vectorWidth());
        const std::string kernel = "select_vectors_" + std::to_string(params.elementBytes);
        device.launch(context, {"select"}, kernel.c_str(), {vectors, 8},
                      {int32(vectors), scalars, condition, x, y, result});
        return result;
    }
    const std::string kernel = "select_" + std::to_string(params.elementBytes);
    device.launch(context, {"select"}, kernel.c_str(), {params.walk.count()},
                  {DeviceWalk(params.walk), condition, x, y, result});
    return result;
}

} // namespace loupe::opencl
