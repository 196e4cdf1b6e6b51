#include <algorithm>

#include "kernels/opencl/windows.h"

namespace loupe::opencl {
namespace {

/// A smaller filter is searched tap by tap in less time than reading it back from the device would take.
constexpr Index fewestTaps = 50;
constexpr Index fanIn = 4;

/// A table holds maxima over `length` taps of one axis, `step` elements apart. It begins at element `start`
/// of the buffer.
struct Table {
    Index start, length, step;

    /// Appends the places to read, in order, that cover `taps` from tap `first` on.
    void cover(Index shift, Index first, Index taps, std::vector<std::int32_t>& shifts) const {
        for (Index tap = 0; tap < taps; tap += length)
            shifts.push_back(int32(start + shift + (first + std::min(tap, taps - length)) * step));
    }
};

/// Plans the passes of flat_dilation.cl for one filter. Rows go first, so of 0 and -0 the first one wins.
struct Passes {
    Passes(const WindowGeometry& g, const FlatFilter& filter, Index pitch, Index tableSize)
        : size(tableSize) {
        const Index across = g.columns.dilation * g.channels, down = g.rows.dilation * pitch;
        const FlatFilter::Run& first = filter.runs.front();
        const Index longest = std::ranges::max(filter.runs, {}, &FlatFilter::Run::length).length;
        const std::vector<Table> rows = grow({0, 1, across}, longest);
        if (filter.isRectangle()) {
            std::vector<std::int32_t> shifts;
            rows.back().cover(0, first.first, first.length, shifts);
            const Index height = std::ssize(filter.runs);
            grow({add(shifts), 1, down}, height).back().cover(0, first.row, height, last);
            return;
        }
        for (const FlatFilter::Run& run : filter.runs) {
            const auto longer = std::ranges::upper_bound(rows, run.length, {}, &Table::length);
            std::prev(longer)->cover(run.row * down, run.first, run.length, last);
        }
    }

    Index add(std::vector<std::int32_t> shifts) {
        tables.push_back(std::move(shifts));
        return std::ssize(tables) * size;
    }

    /// Adds ever longer tables, until a few reads of the last cover `taps`.
    std::vector<Table> grow(Table shortest, Index taps) {
        std::vector all{shortest};
        while (fanIn * all.back().length < taps) {
            std::vector<std::int32_t> shifts;
            all.back().cover(0, 0, fanIn * all.back().length, shifts);
            all.push_back({add(shifts), fanIn * all.back().length, shortest.step});
        }
        return all;
    }

    Index size;
    /// `tables` has the shifts that make each table after the first, and `last` those that make the result.
    std::vector<std::vector<std::int32_t>> tables;
    std::vector<std::int32_t> last;
};

} // namespace

std::optional<Buffer> dilateByRuns(const Context& context, const DilationParams& params, const Buffer& x,
                                   const Buffer& filter) {
    Device& device = Device::of(context);
    const WindowGeometry& g = params.geometry;
    const Index width = device.vectorWidth(), span = device.vectorsPerSpan();
    if (!mayUseRuns(params) || g.taps() < fewestTaps || isNarrowFloat(params.dtype) ||
        g.columns.output * g.channels < width)
        return std::nullopt;
    const DType lanes = lanesOf(params.dtype);
    const std::optional<FlatFilter> flat =
        asFlat(params, lanes, device.await(context, filter, "the filter's shape"));
    if (!flat) return std::nullopt;

    const Index rows = g.rows.output + g.rows.span() - 1;
    const Index pitch = divideUp((g.columns.output + g.columns.span() - 1) * g.channels, width) * width;
    const Index used = g.batch * rows * pitch;
    // A pass runs over whole tables, and so reads past the end of one. What it makes of that is never used.
    const Index margin = g.rows.span() * pitch;
    const Passes passes(g, *flat, pitch, used + margin);
    const Index elements = (std::ssize(passes.tables) + 1) * passes.size;
    if (elements > maxElements || !device.hasRoomFor(elements * sizeOf(lanes))) return std::nullopt;

    const Program program{"windows flat_dilation", typeDefinitions(lanes)};
    const Staging staging = stagingFor(params, lanes, *flat);
    const Buffer tables = device.allocate(elements * sizeOf(lanes));
    device.launch(context, program, "stage", {used / width, 4},
                  {int32(used / width), DeviceGeometry(g), int32(rows), int32(pitch), staging, x, tables});
    Index target = 0;
    for (const std::vector<std::int32_t>& shifts : passes.tables) {
        device.launch(context, program, "combine", {divideUp(used / width, span), span * fanIn},
                      {int32(used / width), int32(target += passes.size), int32(std::ssize(shifts)),
                       device.upload(Buffer::copyOf(shifts)), tables});
    }
    const Region all(0, g.rows.output, 0, g.columns.output);
    const Buffer y = device.allocate(g.outputCount() * sizeOf(lanes));
    device.launch(
        context, program, "finish", {all.vectors(g, span * width), span * std::ssize(passes.last)},
        {int32(all.vectors(g, span * width)), DeviceGeometry(g), all, int32(rows), int32(pitch), staging,
         int32(std::ssize(passes.last)), device.upload(Buffer::copyOf(passes.last)), tables, y});
    return y;
}

} // namespace loupe::opencl
