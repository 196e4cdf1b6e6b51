#include "kernels/cpu/flat_dilation.h"
#include "kernels/cpu/row_maxima.h"
#include "kernels/cpu/streaming.h"

namespace loupe::cpu {

void dilateFewTaps(const Context& context, const DilationParams& params, DType lanes,
                   const FlatFilter& filter, const Buffer& x, const Buffer& values) {
    const WindowGeometry& g = params.geometry;
    const RowLoops loops = rowLoopsFor(lanes);
    const Staging staging = stagingFor(params, lanes, filter);
    const Index pixelBytes = g.channels * sizeOf(lanes);

    // The windows of `count` neighbouring columns hold the same taps.
    const auto search = [&](Index row, Index column, Index count, std::vector<const char*>& taps) {
        const Index image = row / g.rows.output;
        taps.clear();
        for (const FlatFilter::Run& run : filter.runs) {
            const Index y = g.rows.source(g.rows.position(row - image * g.rows.output, run.row));
            for (Index tap = run.first; tap < run.first + run.length && y >= 0; ++tap) {
                const Index source = g.columns.source(g.columns.position(column, tap));
                const Index pixel = (image * g.rows.input + y) * g.columns.input + source;
                if (source >= 0) taps.push_back(x.as<char>() + pixel * pixelBytes);
            }
        }
        loops.search(staging, taps, values.as<char>() + (row * g.columns.output + column) * pixelBytes,
                     count * pixelBytes, isStreamed(values));
    };

    const Index left = g.columns.inside().first, right = g.columns.inside().second;
    const Index rows = g.batch * g.rows.output;
    const Index band = std::clamp<Index>(rows / (16 * context.backend.threadCount()), 1, 32);
    context.forTiles(divideUp(rows, band), 2 * band * g.columns.output * pixelBytes,
                     [&](Index begin, Index end) {
                         std::vector<const char*> taps;
                         for (Index row = begin * band; row < std::min(rows, end * band); ++row) {
                             for (Index column = 0; column < left; ++column) search(row, column, 1, taps);
                             if (left < right) search(row, left, right - left, taps);
                             for (Index column = right; column < g.columns.output; ++column)
                                 search(row, column, 1, taps);
                         }
                     });
}

} // namespace loupe::cpu
