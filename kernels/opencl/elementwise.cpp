#include "kernels/elementwise.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {

Buffer binary(const Context& context, const BinaryParams& params, const Buffer& x, const Buffer& y) {
    Device& device = Device::of(context);
    const Buffer result = device.allocate(params.walk.count() * params.resultBytes());
    const Walk& walk = params.walk;
    const auto isSimple = [&](std::size_t operand) {
        return walk.isScalar(operand) || walk.isDense(operand);
    };
    if (isFloat(params.dtype) && params.function <= Binary::Maximum && isSimple(0) && isSimple(1)) {
        const Index vectors = divideUp(walk.count(), device.vectorWidth());
        device.launch(
            context, {"elementwise", typeDefinitions(params.dtype)}, "arithmetic_vectors", {vectors, 4},
            {params.function, int32(vectors), int32(walk.isScalar(0) + 2 * walk.isScalar(1)), x, y, result});
        return result;
    }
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
