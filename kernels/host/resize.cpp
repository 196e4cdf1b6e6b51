#include "kernels/resize.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/error.h"

namespace loupe::host {
namespace {

/// These are the two input elements around one output, and how far it lies from the first to the second.
struct NearestPixels {
    Index low, high;
    float weight;
};

/// Returns the NearestPixels of each output. For a thin image they are larger than the result, so they go in
/// a Buffer, which the memory budget limits.
Buffer neighboursAlong(const ResizeAxis& axis) {
    const Buffer all = Buffer::allocate(axis.output * sizeof(NearestPixels));
    for (Index i = 0; i < axis.output; ++i) {
        const float at = (static_cast<float>(i) + axis.shift) * axis.scale - axis.shift;
        const auto inside = [&](float position) {
            return std::clamp<Index>(static_cast<Index>(position), 0, axis.input - 1);
        };
        all.as<NearestPixels>()[i] = {inside(std::floor(at)), inside(std::ceil(at)), at - std::floor(at)};
    }
    return all;
}

/// Calls `visit(output, corner, down, across)` for each element of some output rows. `corner(row, column)`
/// is the input element at that crossing.
template <class Visit>
void forOutputs(const ResizeParams& params, const Buffer& rows, const Buffer& columns, Index beginRow,
                Index endRow, Visit visit) {
    Index output = beginRow * params.columns.output * params.channels;
    for (Index row = beginRow; row < endRow; ++row) {
        const Index top = row / params.rows.output * params.rows.input;
        for (const NearestPixels& across : std::span(columns.as<NearestPixels>(), params.columns.output)) {
            for (Index channel = 0; channel < params.channels; ++channel) {
                const auto corner = [&](Index y, Index x) {
                    return ((top + y) * params.columns.input + x) * params.channels + channel;
                };
                visit(output++, corner, rows.as<NearestPixels>()[row % params.rows.output], across);
            }
        }
    }
}

float between(float a, float b, float weight) {
    return a + (b - a) * weight;
}

} // namespace

Buffer resize(const Context& context, const ResizeParams& params, const Buffer& x) {
    const Buffer result = Buffer::allocate(params.outputCount() * sizeof(float));
    const Buffer rows = neighboursAlong(params.rows);
    const Buffer columns = neighboursAlong(params.columns);
    const float* in = x.as<float>();
    const auto sample = [&](Index output, const auto& corner, const NearestPixels& down,
                            const NearestPixels& across) {
        const auto along = [&](Index y) {
            return between(in[corner(y, across.low)], in[corner(y, across.high)], across.weight);
        };
        result.as<float>()[output] = between(along(down.low), along(down.high), down.weight);
    };
    context.forTiles(params.batch * params.rows.output,
                     params.columns.output * params.channels * 5 * sizeof(float),
                     [&](Index begin, Index end) { forOutputs(params, rows, columns, begin, end, sample); });
    return result;
}

Buffer resizeGradient(const Context& context, const ResizeParams& params, const Buffer& x) {
    const Buffer result = Buffer::zeros(params.batch * params.rows.input * params.columns.input *
                                        params.channels * sizeof(float));
    const Buffer rows = neighboursAlong(params.rows);
    const Buffer columns = neighboursAlong(params.columns);
    auto* sums = result.as<float>();
    const auto spread = [&](Index output, const auto& corner, const NearestPixels& down,
                            const NearestPixels& across) {
        const float gradient = x.as<float>()[output];
        sums[corner(down.low, across.low)] += gradient * (1 - down.weight) * (1 - across.weight);
        sums[corner(down.low, across.high)] += gradient * (1 - down.weight) * across.weight;
        sums[corner(down.high, across.low)] += gradient * down.weight * (1 - across.weight);
        sums[corner(down.high, across.high)] += gradient * down.weight * across.weight;
    };
    // This runs on one thread, because neighbouring rows add to the same pixels.
    for (Index row = 0; row < params.batch * params.rows.output; ++row) {
        throwIfCancelled(context.stop);
        forOutputs(params, rows, columns, row, row + 1, spread);
    }
    return result;
}

} // namespace loupe::host
