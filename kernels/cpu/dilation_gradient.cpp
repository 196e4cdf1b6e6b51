#include <algorithm>

#include "kernels/dilation.h"
#include "kernels/error.h"

// The vector work is the search for the winners. What is left is a scatter, which threads share without
// changing the order of any sum.
namespace loupe::cpu {
namespace {

/// Returns the range of outputs [first, second) that can send a gradient to inputs [begin, end).
std::pair<Index, Index> outputsReaching(const WindowAxis& axis, Index begin, Index end) {
    // Near an edge, mirrored taps and empty windows arrive from beyond it.
    const Index overhang = axis.position(axis.output - 1, axis.taps - 1) + 1 - axis.input;
    const Index first = divideUp(std::max<Index>(0, begin + axis.padding - axis.span() + 1), axis.stride);
    const Index last = std::min(axis.output, (end - 1 + axis.padding) / axis.stride + 1);
    return {begin < axis.padding ? 0 : first, end > axis.input - overhang ? axis.output : last};
}

/// Sends the gradients of one image's outputs to the input pixels that won them.
template <class T>
class Scatter {
public:
    explicit Scatter(const DilationGradientParams& params)
        : params_(params),
          rows_(params.geometry.rows),
          columns_(params.geometry.columns),
          channels_(params.geometry.channels) {
        const WindowGeometry& g = params.geometry;
        distances_.push_back(params.emptyWindowsCount ? 0 : g.inputCount());
        for (Index winner = 0; winner < g.taps(); ++winner) {
            const Index tap = g.reorder(winner);
            const Offset offset{tap / columns_.taps * rows_.dilation,
                                tap % columns_.taps * columns_.dilation};
            offsets_.push_back(offset);
            // The sum is unsigned, since it may overflow for a window too large to lie inside the image.
            distances_.push_back((std::size_t(offset.down) * columns_.input + offset.across) * channels_);
        }
    }

    struct Band {
        /// The band covers these input rows.
        Index begin, end;
        /// Each of these points at the start of the image.
        const std::int32_t* winners;
        const T* gradient;
        T* sums;
    };

    void fill(const Context& context, const Band& band) const {
        const Index rowSize = columns_.input * channels_;
        const auto [firstRow, endRow] = outputsReaching(rows_, band.begin, band.end);
        const auto [firstInsideRow, endInsideRow] = rows_.inside();
        const auto [left, right] = columns_.inside();
        // Rows are cleared just ahead of the windows, so that they are still in the cache when added to.
        Index cleared = band.begin;
        const auto clearUpTo = [&](Index row) {
            const Index end = std::clamp(row, cleared, band.end);
            std::fill(band.sums + cleared * rowSize, band.sums + end * rowSize, T{0});
            cleared = end;
        };
        for (Index row = firstRow; row < endRow; ++row) {
            throwIfCancelled(context.stop);
            clearUpTo(std::max(rows_.position(row, rows_.taps - 1), Index{0}) + 1);
            if (row < firstInsideRow || row >= endInsideRow) {
                clearUpTo(rows_.mirrored ? band.end : 0);
                addAtEdge(band, row, 0, columns_.output);
                continue;
            }
            addAtEdge(band, row, 0, left);
            const Index together = columns_.stride == 1 ? right - left : 1;
            for (Index column = left; column < right; column += together)
                addInside(band, row, column, together);
            addAtEdge(band, row, right, columns_.output);
        }
        clearUpTo(band.end);
    }

private:
    struct Offset {
        Index down, across;
    };

    /// Handles neighbouring windows that lie inside the image, where a winner is a fixed distance from the
    /// corner.
    void addInside(const Band& band, Index row, Index column, Index windows) const {
        const Index output = (row * columns_.output + column) * channels_;
        const std::int32_t* winners = band.winners + output;
        const T* gradient = band.gradient + output;
        const std::size_t* distances = distances_.data() + 1;
        T* sums = band.sums + band.begin * columns_.input * channels_;
        const std::size_t size = (band.end - band.begin) * columns_.input * channels_;
        const Index corner =
            ((rows_.position(row, 0) - band.begin) * columns_.input + columns_.position(column, 0)) *
            channels_;
        const Index count = windows * channels_;
#pragma GCC unroll 4
        for (Index i = 0; i < count; ++i) {
            const std::size_t input = corner + i + distances[winners[i]];
            if (input < size) sums[input] += gradient[i];
        }
    }

    void addAtEdge(const Band& band, Index row, Index firstColumn, Index endColumn) const {
        const Index top = rows_.position(row, 0);
        Index output = (row * columns_.output + firstColumn) * channels_;
        for (Index column = firstColumn; column < endColumn; ++column) {
            const Index left = columns_.position(column, 0);
            for (Index channel = 0; channel < channels_; ++channel, ++output) {
                Index y = -1;
                Index x = -1;
                if (const std::int32_t winner = band.winners[output]; winner >= 0) {
                    y = rows_.source(top + offsets_[winner].down);
                    x = columns_.source(left + offsets_[winner].across);
                } else if (params_.emptyWindowsCount) {
                    y = std::max<Index>(0, top);
                    x = std::max<Index>(0, left);
                }
                if (y >= band.begin && y < band.end && x < columns_.input)
                    band.sums[(y * columns_.input + x) * channels_ + channel] += band.gradient[output];
            }
        }
    }

    const DilationGradientParams& params_;
    WindowAxis rows_, columns_;
    Index channels_;
    std::vector<Offset> offsets_;
    /// These are distances from a window's corner, in elements: first for no winner, and then for each tap.
    std::vector<std::size_t> distances_;
};

template <class T>
Buffer inputGradient(const Context& context, const DilationGradientParams& params, const Buffer& winners,
                     const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Buffer result = Buffer::allocate(g.inputCount() * sizeof(T));
    if (g.inputCount() == 0) return result;

    const Scatter<T> scatter(params);
    // A band rereads the outputs within a window of its edges, so it is many windows tall.
    const Index bandRows =
        std::max({Index{32}, 8 * g.rows.span(), g.rows.input / (4 * context.backend.threadCount()) + 1});
    const Index bands = divideUp(g.rows.input, bandRows);
    const Index imageInputs = g.inputCount() / g.batch;
    const Index imageOutputs = g.outputCount() / g.batch;
    context.forTiles(g.batch * bands, 3 * imageInputs / bands * sizeof(T), [&](Index first, Index end) {
        for (Index band = first; band < end; ++band) {
            const Index image = band / bands;
            const Index top = band % bands * bandRows;
            scatter.fill(context,
                         {top, std::min(g.rows.input, top + bandRows),
                          winners.as<std::int32_t>() + image * imageOutputs,
                          gradient.as<T>() + image * imageOutputs, result.as<T>() + image * imageInputs});
        }
    });
    return result;
}

/// Adds one block's gradients to its taps. When `Channels` is 0, `anyChannels` gives their number.
template <class T, int Channels>
void sumBlock(const std::int32_t* winners, const T* gradient, Index pixels, Index anyChannels,
              Index whenEmpty, T* sums) {
    const Index channels = Channels > 0 ? Channels : anyChannels;
    for (Index pixel = 0; pixel < pixels; ++pixel, winners += channels, gradient += channels) {
        for (Index channel = 0; channel < channels; ++channel) {
            const Index tap = winners[channel] >= 0 ? winners[channel] : whenEmpty;
            if (tap >= 0) sums[tap * channels + channel] += gradient[channel];
        }
    }
}

template <class T>
Buffer filterGradient(const Context& context, const DilationGradientParams& params, const Buffer& winners,
                      const Buffer& gradient) {
    const WindowGeometry& g = params.geometry;
    const Index channels = g.channels;
    const Index entries = g.taps() * channels;
    const Index whenEmpty = params.emptyWindowsCount ? g.reorder(0) : -1;
    const auto sum = channels == 1 ? sumBlock<T, 1> : channels == 3 ? sumBlock<T, 3> : sumBlock<T, 0>;
    const Buffer partials = Buffer::allocate(params.blocks() * entries * sizeof(T));
    context.forTiles(
        params.blocks(), params.blockPixels() * channels * sizeof(T) / 2, [&](Index first, Index end) {
            std::fill(partials.as<T>() + first * entries, partials.as<T>() + end * entries, T{0});
            for (Index block = first; block < end; ++block) {
                const Index pixel = block * params.blockPixels();
                sum(winners.as<std::int32_t>() + pixel * channels, gradient.as<T>() + pixel * channels,
                    std::min(params.blockPixels(), g.outputPixels() - pixel), channels, whenEmpty,
                    partials.as<T>() + block * entries);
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
