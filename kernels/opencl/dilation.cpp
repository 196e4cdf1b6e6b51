#include "kernels/dilation.h"

#include "kernels/opencl/device.h"
#include "kernels/scalar.h"

namespace loupe::opencl {
namespace {

// These two are as dilation.cl declares them.
struct DeviceAxis {
    explicit DeviceAxis(const WindowAxis& axis)
        : input(int32(axis.input)),
          output(int32(axis.output)),
          taps(int32(axis.taps)),
          stride(int32(axis.stride)),
          dilation(int32(axis.dilation)),
          padding(int32(axis.padding)),
          mirrored(axis.mirrored) {}

    std::int32_t input, output, taps, stride, dilation, padding, mirrored;
};

struct DeviceGeometry {
    explicit DeviceGeometry(const WindowGeometry& g)
        : rows(g.rows), columns(g.columns), channels(int32(g.channels)), reversed(g.reversed) {}

    DeviceAxis rows, columns;
    std::int32_t channels, reversed;
};

/// Integers of one size share a program, as unsigned.
Program programFor(DType dtype) {
    if (dtype == DType::Float16) return {"dilation", typeDefinitions(DType::Float32) + " -D HALF"};
    if (dtype == DType::BFloat16) return {"dilation", typeDefinitions(DType::Float32) + " -D BRAIN"};
    for (const DType same : {DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64}) {
        if (!isFloat(dtype) && sizeOf(same) == sizeOf(dtype)) return {"dilation", typeDefinitions(same)};
    }
    return {"dilation", typeDefinitions(dtype)};
}

std::uint64_t flipFor(const DilationParams& params) {
    const std::uint64_t erosion = params.dtype == DType::Bool ? 1 : ~std::uint64_t{0};
    const std::uint64_t topBit = std::uint64_t{1} << (8 * sizeOf(params.dtype) - 1);
    return (params.erode ? erosion : 0) ^ (isSigned(params.dtype) ? topBit : 0);
}

} // namespace

Dilated dilate(const Context& context, const DilationParams& params, const Buffer& x, const Buffer& filter) {
    Device& device = Device::of(context);
    const Index count = params.geometry.outputCount();
    const std::size_t winnerBytes = params.wantsWinners ? count * sizeof(std::int32_t) : 0;
    const Dilated result{device.allocate(count * sizeOf(params.dtype)), device.allocate(winnerBytes),
                         device.allocate(winnerBytes)};
    const std::uint64_t start =
        isFloat(params.dtype)
            ? encodeFloat(params.dtype == DType::Float64 ? DType::Float64 : DType::Float32, params.start)
            : 0;
    device.launch(
        context, programFor(params.dtype), "dilate", {count, params.geometry.taps()},
        {int32(count), DeviceGeometry(params.geometry), int32(params.flat), int32(params.wantsWinners),
         flipFor(params), start, x, filter, result.values, result.winners, result.ties});
    return params.wantsWinners ? result : Dilated{result.values};
}

Buffer dilationInputGradient(const Context& context, const DilationGradientParams& params,
                             const Buffer& winners, const Buffer& gradient) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Buffer result = device.allocate(g.inputCount() * sizeOf(params.dtype));
    device.launch(context, programFor(params.dtype), "input_gradient",
                  {g.inputCount(), g.rows.span() * g.columns.span()},
                  {int32(g.inputCount()), DeviceGeometry(g), int32(params.emptyWindowsCount), winners,
                   gradient, result});
    return result;
}

Buffer dilationFilterGradient(const Context& context, const DilationGradientParams& params,
                              const Buffer& winners, const Buffer& gradient) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Program program = programFor(params.dtype);
    const Index entries = g.taps() * g.channels;
    const Index items = params.blocks() * g.channels;
    const Buffer partials = device.allocate(params.blocks() * entries * sizeOf(params.dtype));
    const Buffer result = device.allocate(entries * sizeOf(params.dtype));
    device.launch(context, program, "filter_partials", {items, params.blockPixels()},
                  {int32(items), DeviceGeometry(g), int32(params.emptyWindowsCount), int32(g.outputPixels()),
                   int32(params.blockPixels()), winners, gradient, partials});
    device.launch(context, program, "filter_totals", {entries, params.blocks()},
                  {int32(entries), int32(params.blocks()), partials, result});
    return result;
}

} // namespace loupe::opencl
