#pragma once

#include <algorithm>

#include "kernels/kernel.h"
#include "kernels/scalar.h"

namespace loupe {

/// This describes how windows lie along the rows or the columns.
struct WindowAxis {
    Index input = 0;
    Index output = 0;
    Index taps = 1;
    Index stride = 1;
    Index dilation = 1;
    Index padding = 0; ///< This is the padding before the first element.
    bool mirrored = false;

    Index span() const { return (taps - 1) * dilation + 1; }
    /// The position may lie outside the input.
    Index position(Index out, Index tap) const { return out * stride - padding + tap * dilation; }
    /// Outputs [first, second) have their whole window inside the input.
    std::pair<Index, Index> inside() const {
        const Index first = std::min(output, divideUp(padding, stride));
        const Index end = divideUp(std::max<Index>(0, input + padding - span() + 1), stride);
        return {first, std::clamp(end, first, output)};
    }
    /// Returns the element that a position reads, or -1 for none.
    Index source(Index at) const {
        if (at >= 0 && at < input) return at;
        if (!mirrored || input == 0) return -1;
        const Index folded = (at < 0 ? -1 - at : at) % (2 * input);
        return folded < input ? folded : 2 * input - 1 - folded;
    }
};

/// The image is NHWC, and the filter is [rows.taps, columns.taps, channels].
struct WindowGeometry {
    Index batch = 1;
    WindowAxis rows;
    WindowAxis columns;
    Index channels = 1;
    /// The filter is read backwards. Winners are numbered in the filter as given.
    bool reversed = false;

    Index taps() const { return rows.taps * columns.taps; }
    Index inputCount() const { return batch * rows.input * columns.input * channels; }
    Index outputPixels() const { return batch * rows.output * columns.output; }
    Index outputCount() const { return outputPixels() * channels; }
    /// Converts a tap's place in the window to its place in the filter, or back.
    Index reorder(Index tap) const { return reversed ? taps() - 1 - tap : tap; }
};

struct DilationParams {
    /// This is bool, an integer, or a float of 16 bits or more.
    DType dtype = DType::Float32;
    WindowGeometry geometry;
    bool erode = false;
    /// The filter is a bool mask instead of weights in `dtype`.
    bool flat = false;
    /// The maximum of floats starts here. It must be a value of `dtype`.
    double start = 0;
    bool wantsWinners = false;
    /// Ties are counted only along with the winners.
    bool wantsTies = true;
    /// An integer sum at a window's first tap competes before it wraps. Only `reference` does this.
    bool firstTapUnwrapped = false;

    DType arithmetic() const { return dtype; }
};

struct DilationResult {
    Buffer values;
    Buffer winners; ///< This is int32, and null unless wanted.
    Buffer ties;    ///< This is int32, and null unless wanted.
};

struct DilationGradientParams {
    /// This is float32 or float64.
    DType dtype = DType::Float32;
    WindowGeometry geometry;
    /// A window with no winner sends its gradient to its first tap and first position.
    bool emptyWindowsCount = false;

    DType arithmetic() const { return dtype; }
    /// The filter's gradient is summed over blocks of this many output pixels, then over the blocks, so that
    /// every backend adds in one order.
    Index blockPixels() const { return std::max<Index>(1024, geometry.taps()); }
    Index blocks() const { return divideUp(geometry.outputPixels(), blockPixels()); }
};

using DilationFunction = DilationResult(const Context&, const DilationParams&, const Buffer& x,
                                        const Buffer& filter);
using DilationGradientFunction = Buffer(const Context&, const DilationGradientParams&, const Buffer& winners,
                                        const Buffer& gradient);
namespace reference {
/// Returns what one tap offers to the maximum, negated for erosion. A mask has no weight.
Exact tapValue(const DilationParams& params, Exact pixel, std::optional<Exact> weight);
DilationFunction dilate;
DilationGradientFunction dilationInputGradient, dilationFilterGradient;
} // namespace reference
namespace cpu {
DilationFunction dilate;
DilationGradientFunction dilationInputGradient, dilationFilterGradient;
} // namespace cpu
namespace opencl {
DilationFunction dilate;
DilationGradientFunction dilationInputGradient, dilationFilterGradient;
} // namespace opencl

inline constexpr Kernel<DilationFunction> dilationKernel{"dilation", reference::dilate, cpu::dilate,
                                                         opencl::dilate};
inline constexpr auto unwrappedDilationKernel =
    hostKernel("dilation that overflows as in SciPy", reference::dilate);
inline constexpr Kernel<DilationGradientFunction> dilationInputGradientKernel{
    "dilation input gradient", reference::dilationInputGradient, cpu::dilationInputGradient,
    opencl::dilationInputGradient};
inline constexpr Kernel<DilationGradientFunction> dilationFilterGradientKernel{
    "dilation filter gradient", reference::dilationFilterGradient, cpu::dilationFilterGradient,
    opencl::dilationFilterGradient};

} // namespace loupe
