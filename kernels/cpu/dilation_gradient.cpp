#include <algorithm>

#include "kernels/dilation.h"

// The vector work is the search for the winners. What is left is a scatter, which threads share without
// changing the order of any sum.
namespace loupe::cpu {
namespace {

/// Outputs [first, second) are all that can send a gradient to inputs [begin, end).
std::pair<Index, Index> outputsReaching(const WindowAxis& axis, Index begin, Index end) {
    // Near an edge, mirrored taps and empty windows arrive from beyond it.
    const Index overhang = axis.position(axis.output - 1, axis.taps - 1) + 1 - axis.input;
    const Index first = divideUp(std::max<Index>(0, begin + axis.padding - axis.span() + 1), axis.stride);
    const Index last = std::min(axis.output, (end - 1 + axis.padding) / axis.stride + 1);
    return {begin < axis.padding ? 0 : first, end > axis.input - overhang ? axis.output : last};
}

struct TapOffset {
    Index down, across;
};

/// Fills input rows [begin, end) of one image.
template <class T>
void scatterToBand(const DilationGradientParams& params, const std::vector<TapOffset>& offsets, Index begin,
                   Index end, const std::int32_t* winners, const T* gradient, T* sums) {
    const WindowAxis rows = params.geometry.rows;
    const WindowAxis columns = params.geometry.columns;
    const Index channels = params.geometry.channels;
    std::fill(sums + begin * columns.input * channels, sums + end * columns.input * channels, T{0});

    const auto [firstRow, endRow] = outputsReaching(rows, begin, end);
    for (Index row = firstRow; row < endRow; ++row) {
        const Index top = rows.position(row, 0);
        Index output = row * columns.output * channels;
        for (Index column = 0; column < columns.output; ++column) {
            const Index left = columns.position(column, 0);
            for (Index channel = 0; channel < channels; ++channel, ++output) {
                Index y = -1;
                Index x = -1;
                if (const std::int32_t winner = winners[output]; winner >= 0) {
                    y = rows.source(top + offsets[winner].down);
                    x = columns.source(left + offsets[winner].across);
                } else if (params.emptyWindowsCount) {
                    y = std::max<Index>(0, top);
                    x = std::max<Index>(0, left);
                }
                if (y >= begin && y < end && x < columns.input)
                    sums[(y * columns.input + x) * channels + channel] += gradient[output];
            }
        }
    }
}

template <class T>
Buffer inputGradient(const Context& context, const DilationGradientParams& params, const Buffer& winners,
                     const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Buffer result = Buffer::allocate(g.inputCount() * sizeof(T));
    if (g.inputCount() == 0) return result;

    std::vector<TapOffset> offsets;
    for (Index winner = 0; winner < g.taps(); ++winner) {
        const Index tap = g.reorder(winner);
        offsets.push_back(
            {tap / g.columns.taps * g.rows.dilation, tap % g.columns.taps * g.columns.dilation});
    }
    // A band rereads the outputs within a window of its edges, so it is many windows tall.
    const Index bandRows = std::max<Index>(32, 8 * g.rows.span());
    const Index bands = divideUp(g.rows.input, bandRows);
    const Index imageInputs = g.inputCount() / g.batch;
    const Index imageOutputs = g.outputCount() / g.batch;
    context.forTiles(g.batch * bands, 3 * imageInputs / bands * sizeof(T), [&](Index first, Index end) {
        for (Index band = first; band < end; ++band) {
            const Index image = band / bands;
            const Index top = band % bands * bandRows;
            scatterToBand(params, offsets, top, std::min(g.rows.input, top + bandRows),
                          winners.as<std::int32_t>() + image * imageOutputs,
                          gradient.as<T>() + image * imageOutputs, result.as<T>() + image * imageInputs);
        }
    });
    return result;
}

template <class T>
Buffer filterGradient(const Context& context, const DilationGradientParams& params, const Buffer& winners,
                      const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Index channels = g.channels;
    const Index entries = g.taps() * channels;
    const Index whenEmpty = params.emptyWindowsCount ? g.reorder(0) : -1;
    const Buffer partials = Buffer::zeros(params.blocks() * entries * sizeof(T));
    context.forTiles(
        params.blocks(), params.blockPixels() * channels * 2 * sizeof(T), [&](Index first, Index end) {
            for (Index block = first; block < end; ++block) {
                T* sums = partials.as<T>() + block * entries;
                const Index endOutput =
                    std::min(g.outputPixels(), (block + 1) * params.blockPixels()) * channels;
                for (Index output = block * params.blockPixels() * channels; output < endOutput;) {
                    for (Index channel = 0; channel < channels; ++channel, ++output) {
                        const std::int32_t winner = winners.as<std::int32_t>()[output];
                        const Index tap = winner >= 0 ? winner : whenEmpty;
                        if (tap >= 0) sums[tap * channels + channel] += gradient.as<T>()[output];
                    }
                }
            }
        });

    const Buffer result = Buffer::zeros(entries * sizeof(T));
    for (Index block = 0; block < params.blocks(); ++block) {
        for (Index entry = 0; entry < entries; ++entry)
            result.as<T>()[entry] += partials.as<T>()[block * entries + entry];
    }
    return result;
}

} // namespace

Buffer dilationInputGradient(const Context& context, const DilationGradientParams& params,
                             const Buffer& winners, const Buffer& gradient) {
    return (params.dtype == DType::Float32 ? inputGradient<float> : inputGradient<double>)(context, params,
                                                                                           winners, gradient);
}

Buffer dilationFilterGradient(const Context& context, const DilationGradientParams& params,
                              const Buffer& winners, const Buffer& gradient) {
    return (params.dtype == DType::Float32 ? filterGradient<float>
                                           : filterGradient<double>)(context, params, winners, gradient);
}

} // namespace loupe::cpu
