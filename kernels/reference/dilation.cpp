#include "kernels/dilation.h"

namespace loupe::reference {
namespace {

/// Locates one element of the output.
struct Output {
    Index image, row, column, channel;

    Output(const WindowGeometry& g, Index index)
        : image(index / g.channels / g.columns.output / g.rows.output),
          row(index / g.channels / g.columns.output % g.rows.output),
          column(index / g.channels % g.columns.output),
          channel(index % g.channels) {}

    /// Returns the input element at a position of the same image and channel, or -1 for none.
    Index inputAt(const WindowGeometry& g, Index y, Index x) const {
        y = g.rows.source(y);
        x = g.columns.source(x);
        return y < 0 || x < 0 ? -1
                              : ((image * g.rows.input + y) * g.columns.input + x) * g.channels + channel;
    }
    Index inputUnder(const WindowGeometry& g, Index tap) const {
        return inputAt(g, g.rows.position(row, tap / g.columns.taps),
                       g.columns.position(column, tap % g.columns.taps));
    }
};

struct Search {
    Exact best;
    std::int32_t winner = -1;
    std::int32_t ties = 0;
    /// The best tap competes with `best` plus this.
    Exact lostToWrapping = 0;
};

Search searchWindow(const DilationParams& params, const Output& output, const Buffer& x,
                    const Buffer& filter) {
    const WindowGeometry& g = params.geometry;
    const bool floats = isFloat(params.dtype);
    Search search{floats ? params.start : params.erode ? -highestOf(params.dtype) : lowestOf(params.dtype)};
    for (Index tap = 0; tap < g.taps(); ++tap) {
        const Index input = output.inputUnder(g, tap);
        const Index entry = g.reorder(tap) * g.channels + output.channel;
        if (input < 0 || (params.flat && filter.as<std::uint8_t>()[entry] == 0)) continue;

        std::optional<Exact> weight;
        if (!params.flat) weight = loadExact(params.dtype, filter.data(), entry);
        const Exact pixel = loadExact(params.dtype, x.data(), input), value = tapValue(params, pixel, weight);
        const bool isFirst = !floats && search.winner < 0;
        // The test is strict, so the first of equals wins and NaN never does.
        if (value > search.best + search.lostToWrapping || isFirst) {
            search = {value, static_cast<std::int32_t>(g.reorder(tap)), 1};
            if (isFirst && weight && params.firstTapUnwrapped)
                search.lostToWrapping = (params.erode ? -pixel : pixel) + *weight - value;
        } else if (value == search.best + search.lostToWrapping && search.winner >= 0) {
            ++search.ties;
        }
    }
    return search;
}

void addElement(DType dtype, const Buffer& to, Index toIndex, const Buffer& from, Index fromIndex) {
    if (dtype == DType::Float32) {
        to.as<float>()[toIndex] += from.as<float>()[fromIndex];
    } else {
        to.as<double>()[toIndex] += from.as<double>()[fromIndex];
    }
}

} // namespace

// Float erosion is the dilation of the negated image, negated. Integer erosion subtracts and takes the
// minimum, which is the maximum of the negated differences. Either way the search is for a maximum.
Exact tapValue(const DilationParams& params, Exact pixel, std::optional<Exact> weight) {
    const Exact sign = params.erode ? -1 : 1;
    if (!weight) return sign * pixel;
    if (params.dtype == DType::Float64)
        return static_cast<double>(sign * pixel) + static_cast<double>(*weight);
    if (isFloat(params.dtype)) return roundToFloat(params.dtype, sign * pixel + *weight);

    std::uint64_t pixelBits = 0;
    std::uint64_t weightBits = 0;
    storeExact(DType::UInt64, &pixelBits, 0, pixel);
    storeExact(DType::UInt64, &weightBits, 0, *weight);
    const std::uint64_t wrapped = params.erode ? pixelBits - weightBits : pixelBits + weightBits;
    return sign * loadExact(params.dtype, &wrapped, 0);
}

DilationResult dilate(const Context& context, const DilationParams& params, const Buffer& x,
                      const Buffer& filter) {
    const Index count = params.geometry.outputCount();
    DilationResult result{Buffer::allocate(count * sizeOf(params.dtype))};
    if (params.wantsWinners) result.winners = Buffer::allocate(count * sizeof(std::int32_t));
    if (params.wantsWinners && params.wantsTies) result.ties = Buffer::allocate(count * sizeof(std::int32_t));
    context.forTiles(count, params.geometry.taps() * sizeOf(params.dtype), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Search search = searchWindow(params, Output(params.geometry, i), x, filter);
            storeExact(params.dtype, result.values.data(), i, params.erode ? -search.best : search.best);
            if (result.winners) result.winners.as<std::int32_t>()[i] = search.winner;
            if (result.ties) result.ties.as<std::int32_t>()[i] = search.ties;
        }
    });
    return result;
}

// Each output's gradient is added to the pixel that won it, in the order of the outputs.
Buffer dilationInputGradient(const Context& context, const DilationGradientParams& params,
                             const Buffer& winners, const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Buffer result = Buffer::zeros(g.inputCount() * sizeOf(params.dtype));
    context.forTiles(g.outputCount(), sizeOf(params.dtype), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Output output(g, i);
            const std::int32_t winner = winners.as<std::int32_t>()[i];
            Index input = -1;
            if (winner >= 0) {
                input = output.inputUnder(g, g.reorder(winner));
            } else if (params.emptyWindowsCount) {
                const Index top = std::max<Index>(0, g.rows.position(output.row, 0));
                const Index left = std::max<Index>(0, g.columns.position(output.column, 0));
                if (top < g.rows.input && left < g.columns.input) input = output.inputAt(g, top, left);
            }
            if (input >= 0) addElement(params.dtype, result, input, gradient, i);
        }
    });
    return result;
}

// Each output's gradient is added to the tap that won it, a block of pixels at a time.
Buffer dilationFilterGradient(const Context& context, const DilationGradientParams& params,
                              const Buffer& winners, const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Index entries = g.taps() * g.channels;
    const Index blockCount = params.blockPixels() * g.channels;
    const Buffer result = Buffer::zeros(entries * sizeOf(params.dtype));
    context.forTiles(params.blocks(), blockCount, [&](Index firstBlock, Index endBlock) {
        for (Index block = firstBlock; block < endBlock; ++block) {
            const Buffer partial = Buffer::zeros(result.bytes());
            for (Index i = block * blockCount; i < std::min(g.outputCount(), (block + 1) * blockCount); ++i) {
                Index tap = winners.as<std::int32_t>()[i];
                if (tap < 0 && params.emptyWindowsCount) tap = g.reorder(0);
                if (tap >= 0)
                    addElement(params.dtype, partial, tap * g.channels + i % g.channels, gradient, i);
            }
            for (Index entry = 0; entry < entries; ++entry)
                addElement(params.dtype, result, entry, partial, entry);
        }
    });
    return result;
}

} // namespace loupe::reference
