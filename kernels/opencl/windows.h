#pragma once

#include "kernels/dilation.h"
#include "kernels/flat_filter.h"
#include "kernels/opencl/device.h"

// The dilation programs share this file. The three structs must match their declarations in windows.cl.
namespace loupe::opencl {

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

struct Region {
    Region(Index top, Index bottom, Index left, Index right)
        : firstRow(int32(top)),
          rows(int32(bottom - top)),
          firstColumn(int32(left)),
          columns(int32(right - left)) {}

    Index elements(const WindowGeometry& g) const { return g.batch * rows * columns * g.channels; }
    Index vectors(const WindowGeometry& g, Index width) const {
        return g.batch * rows * divideUp(columns * g.channels, width);
    }

    /// Returns the four rectangles that make up the rest of an image of this size.
    std::array<Region, 4> border(Index height, Index width) const {
        const Index bottom = firstRow + rows;
        return {{{0, firstRow, 0, width},
                 {firstRow, bottom, 0, firstColumn},
                 {firstRow, bottom, firstColumn + columns, width},
                 {bottom, height, 0, width}}};
    }

    std::int32_t firstRow, rows, firstColumn, columns;
};

/// Returns the dtype that sums are compared in. Integers of one size share a program, as unsigned.
inline DType lanesOf(DType dtype) {
    if (isFloat(dtype)) return dtype == DType::Float64 ? dtype : DType::Float32;
    const int bytes = sizeOf(dtype);
    return bytes == 1   ? DType::UInt8
           : bytes == 2 ? DType::UInt16
           : bytes == 4 ? DType::UInt32
                        : DType::UInt64;
}

/// Returns nothing unless the filter is flat, and large enough to repay reading it back from the device.
std::optional<Buffer> dilateByRuns(const Context& context, const DilationParams& params, const Buffer& x,
                                   const Buffer& filter);

} // namespace loupe::opencl
