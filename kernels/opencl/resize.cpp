#include "kernels/resize.h"

#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

/// This must match Axis in resize.cl.
struct DeviceResizeAxis {
    explicit DeviceResizeAxis(const ResizeAxis& axis)
        : input(int32(axis.input)), output(int32(axis.output)), scale(axis.scale), shift(axis.shift) {}

    std::int32_t input, output;
    float scale, shift;
};

} // namespace

Buffer resize(const Context& context, const ResizeParams& params, const Buffer& x) {
    Device& device = Device::of(context);
    const Index count = params.outputCount();
    const Buffer y = device.allocate(count * sizeof(float));
    device.launch(context, {"resize"}, "resize", {count, 4},
                  {int32(count), DeviceResizeAxis(params.rows), DeviceResizeAxis(params.columns),
                   int32(params.channels), x, y});
    return y;
}

} // namespace loupe::opencl
