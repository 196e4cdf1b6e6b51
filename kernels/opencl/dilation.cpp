#include "kernels/opencl/windows.h"

namespace loupe::opencl {
namespace {

constexpr Index tileWidth = 128;
/// This many doubles fit the 32 KiB of local memory that every device has.
constexpr Index tileCapacity = 4000;

/// This must match Rules in dilation.cl.
struct DilationRules {
    std::uint64_t flip, startBits;
    std::int32_t flat, wantsWinners, wantsTies;
};

Program programFor(DType dtype) {
    const char* storage = dtype == DType::Float16 ? " -D HALF" : dtype == DType::BFloat16 ? " -D BFLOAT" : "";
    return {"windows dilation", typeDefinitions(lanesOf(dtype)) + storage +
                                    " -D TILE_WIDTH=" + std::to_string(tileWidth) +
                                    " -D TILE_CAPACITY=" + std::to_string(tileCapacity)};
}

/// Returns the rows of output in a tile of local memory, or 0 where tiles do not apply.
Index tileRowsFor(const Device& device, const DilationParams& params) {
    const WindowGeometry& g = params.geometry;
    if (!device.isTunedForGpu() || !isFloat(params.dtype) || g.rows.stride > 1 || g.columns.stride > 1)
        return 0;
    const Index pitch = tileWidth + (g.columns.span() - 1) * g.channels;
    const Index rows = std::min<Index>(16, tileCapacity / pitch - g.rows.span() + 1);
    return rows < 4 ? 0 : rows;
}

/// Returns the outputs that the vector kernels can do: some columns of every row, or none.
Region insideOutputs(const Device& device, const DilationParams& params) {
    const WindowGeometry& g = params.geometry;
    const auto [left, right] = g.columns.inside();
    const bool applies = g.columns.stride == 1 && !isNarrowFloat(params.dtype) &&
                         (right - left) * g.channels >= device.vectorWidth() &&
                         g.taps() * (g.channels + device.vectorWidth()) <= maxElements;
    return applies ? Region(0, g.rows.output, left, right) : Region(0, 0, 0, 0);
}

/// Returns the inputs that get nothing from beyond an edge, and whose every tap has an output.
Region insideInputs(const Device& device, const WindowGeometry& g) {
    const auto along = [](const WindowAxis& axis) {
        const Index overhang = axis.position(axis.output - 1, axis.taps - 1) + 1 - axis.input;
        return std::pair(std::max({axis.padding, axis.span() - 1 - axis.padding, Index{1}}),
                         std::min(axis.input - std::max<Index>(0, overhang), axis.output - axis.padding));
    };
    const auto [top, bottom] = along(g.rows);
    const auto [left, right] = along(g.columns);
    const bool applies = g.rows.stride == 1 && g.columns.stride == 1 && top < bottom &&
                         (right - left) * g.channels >= device.vectorWidth();
    return applies ? Region(top, bottom, left, right) : Region(0, 0, 0, 0);
}

Program gradientProgram(DType dtype) {
    return {"windows dilation_gradient", typeDefinitions(dtype)};
}

} // namespace

DilationResult dilate(const Context& context, const DilationParams& params, const Buffer& x,
                      const Buffer& filter) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Index count = g.outputCount();
    if (const auto values = count > 0 ? dilateByRuns(context, params, x, filter) : std::nullopt)
        return {*values};

    const DType lanes = lanesOf(params.dtype);
    const Program program = programFor(params.dtype);
    const DilationRules rules{flipFor(params, lanes), isFloat(lanes) ? encodeFloat(lanes, params.start) : 0,
                              params.flat, params.wantsWinners, params.wantsWinners && params.wantsTies};
    const Buffer y = device.allocate(count * sizeOf(params.dtype));
    const Buffer winners = device.allocate(rules.wantsWinners * count * sizeof(std::int32_t));
    const Buffer ties = device.allocate(rules.wantsTies * count * sizeof(std::int32_t));
    const DilationResult result{y, rules.wantsWinners ? winners : Buffer(),
                                rules.wantsTies ? ties : Buffer()};
    if (count == 0) return result;

    if (const Index rows = tileRowsFor(device, params); rows > 0) {
        const Index tiles =
            g.batch * divideUp(g.rows.output, rows) * divideUp(g.columns.output * g.channels, tileWidth);
        device.launch(context, program, "dilate_tiles",
                      {.items = tiles, .cost = rows * tileWidth * g.taps(), .areGroups = true},
                      {int32(rows), DeviceGeometry(g), rules, x, filter, y, winners, ties});
        return result;
    }

    const Region inside = insideOutputs(device, params);
    if (const Index vectors = inside.vectors(g, device.vectorWidth()); vectors > 0) {
        const Index entries = g.taps() * (g.channels + device.vectorWidth());
        const Buffer weights = device.allocate(entries * sizeOf(lanes));
        device.launch(context, program, "spread_weights", {entries},
                      {int32(entries), DeviceGeometry(g), rules.flat, filter, weights});
        const Index spans = inside.vectors(g, device.vectorsPerSpan() * device.vectorWidth());
        if (params.wantsWinners) {
            device.launch(context, program, "explain_inside", {vectors, 2 * g.taps()},
                          {int32(vectors), DeviceGeometry(g), inside, rules, x, weights, y, winners, ties});
        } else {
            device.launch(context, program, "dilate_inside", {spans, 2 * device.vectorsPerSpan() * g.taps()},
                          {int32(spans), DeviceGeometry(g), inside, rules, x, weights, y});
        }
    }
    for (const Region& edge : inside.border(g.rows.output, g.columns.output)) {
        device.launch(context, program, "dilate", {edge.elements(g), g.taps()},
                      {int32(edge.elements(g)), DeviceGeometry(g), edge, rules, x, filter, y, winners, ties});
    }
    return result;
}

Buffer dilationInputGradient(const Context& context, const DilationGradientParams& params,
                             const Buffer& winners, const Buffer& gradient) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Buffer result = device.allocate(g.inputCount() * sizeOf(params.dtype));
    const auto gather = [&](const char* kernel, const Region& region, Work work) {
        device.launch(context, gradientProgram(params.dtype), kernel, work,
                      {int32(work.items), DeviceGeometry(g), region, int32(params.emptyWindowsCount), winners,
                       gradient, result});
    };
    const Region inside = insideInputs(device, g);
    gather("input_gradient_inside", inside, {inside.vectors(g, device.vectorWidth()), 2 * g.taps()});
    for (const Region& edge : inside.border(g.rows.input, g.columns.input))
        gather("input_gradient", edge, {edge.elements(g), g.rows.span() * g.columns.span()});
    return result;
}

Buffer dilationFilterGradient(const Context& context, const DilationGradientParams& params,
                              const Buffer& winners, const Buffer& gradient) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Program program = gradientProgram(params.dtype);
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
