#include "engine/ops/morphology/windows.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/declare.h"

namespace loupe::ops::morphology {
namespace {

constexpr Index longestPaddedAxis = maxElements - 2 * static_cast<Index>(longestStep);

/// `axis` is 0 for rows and 1 for columns.
WindowAxis windowAxis(const Attributes& attrs, int axis, Index input, Index taps, DType dtype) {
    const auto entry = [&](std::string_view name, std::size_t index) {
        const std::vector<Index> values = attrs.integers(name);
        return values[std::min(index, values.size() - 1)];
    };
    WindowAxis window{.input = input,
                      .taps = taps,
                      .stride = entry("strides", axis),
                      .dilation = entry("dilations", axis),
                      .mirrored = attrs.is("border", "mirror") && !hasFalseBorder(attrs, dtype)};
    const char* along = axis == 0 ? "rows" : "columns";
    if (attrs.is("padding", "same")) {
        window.output = divideUp(input, window.stride);
        const Index needed = std::max<Index>(0, (window.output - 1) * window.stride + window.span() - input);
        window.padding = (attrs.is("same_padding", "half_span_first") ? window.span() : needed) / 2;
    } else {
        const bool valid = attrs.is("padding", "valid");
        window.padding = valid ? 0 : entry("padding", 2 * axis);
        const Index padded = input + window.padding + (valid ? 0 : entry("padding", 2 * axis + 1));
        if (padded < window.span() && input > 0) {
            fail(
                "the filter spans {} {}, but x has only {} with its padding; use a smaller filter or "
                "padding: same",
                window.span(), along, padded);
        }
        window.output = padded < window.span() ? 0 : (padded - window.span()) / window.stride + 1;
    }
    if (const Index shift = entry("window_shift", axis); shift != 0) {
        if (shift > window.padding)
            fail("window_shift can be at most the padding before the {}, which is {}, got {}", along,
                 window.padding, shift);
        window.padding -= shift;
    }
    if (std::max(input, window.output * window.stride) + window.span() > longestPaddedAxis) {
        fail("x and the filter together span over {} {}", grouped(longestPaddedAxis), along);
    }
    return window;
}

} // namespace

bool usesMask(const Attributes& attrs, DType filter) {
    return attrs.has("filter_use") ? !attrs.is("filter_use", "added") : filter == DType::Bool;
}

bool hasFalseBorder(const Attributes& attrs, DType x) {
    return x == DType::Bool && attrs.flag("bool_border_is_false");
}

bool maskIncludes(const Attributes& attrs, double tap) {
    return tap > -INFINITY && (tap != 0 || attrs.is("filter_use", "flat"));
}

WindowGeometry geometryOf(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = realInput(inputs, "x");
    const TensorSpec& filter = realInput(inputs, "filter");
    if (isFloat(x.dtype) && sizeOf(x.dtype) < 2)
        fail("x must be bool, an integer or a float of 16 bits or more, got {}", nameOf(x.dtype));
    if (x.rank() < 2 || x.rank() > 4)
        fail("x must have rank 2, 3 or 4 (HW, HWC or NHWC), got rank {} ({})", x.rank(), shapeText(x.shape));
    if (filter.rank() != 2 && filter.rank() != 3) {
        fail("filter must have rank 2 or 3 ([h,w] or [h,w,C]), got rank {} ({})", filter.rank(),
             shapeText(filter.shape));
    }
    if (filter.shape[0] == 0 || filter.shape[1] == 0)
        fail("filter must have at least one tap, got {}", shapeText(filter.shape));
    if (x.dtype == DType::Bool && !usesMask(attrs, filter.dtype))
        fail("x is bool, so filter must be a bool mask, got {}{}", nameOf(filter.dtype),
             attrs.has("filter_use") ? " that is added" : "");

    const Shape image = ImageLayout(attrs, x.rank()).nhwc(x.shape);
    if (filter.rank() == 3 && filter.shape[2] != image[3])
        fail("filter has {}, x has {}", counted(filter.shape[2], "channel"), image[3]);
    const bool transposes = attrs.flag("transpose_filter");
    return {image[0], windowAxis(attrs, 0, image[1], filter.shape[transposes ? 1 : 0], x.dtype),
            windowAxis(attrs, 1, image[2], filter.shape[transposes ? 0 : 1], x.dtype), image[3],
            attrs.flag("reverse_filter")};
}

DilationParams dilationParams(const Attributes& attrs, const InputSpecs& inputs, bool erode) {
    DilationParams params{inputs.at("x").dtype, geometryOf(attrs, inputs), erode,
                          usesMask(attrs, inputs.at("filter").dtype)};
    params.firstTapUnwrapped = !params.flat && isInteger(params.dtype) && attrs.flag("first_tap_unwrapped");
    if (isFloat(params.dtype)) {
        const Exact start = attrs.has("start") ? attrs.number("start") : lowestOf(params.dtype);
        params.start =
            static_cast<double>(roundToFloat(params.dtype, start, {.saturate = std::isfinite(start)}));
    }
    return params;
}

} // namespace loupe::ops::morphology
