#include "kernels/flat_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace loupe {
namespace {

std::uint64_t topBitOf(DType dtype) {
    return std::uint64_t{1} << (8 * sizeOf(dtype) - 1);
}

/// Runs share work between neighbouring windows, which needs a stride of 1. They hold a whole window's rows
/// at once, so it must not be much larger than the image.
bool suitsRuns(const WindowAxis& axis) {
    return axis.stride == 1 && axis.input > 0 && axis.span() <= 4 * std::min(axis.input, axis.output) + 64;
}

} // namespace

Index FlatFilter::taps() const {
    Index count = 0;
    for (const Run& run : runs) count += run.length;
    return count;
}

bool FlatFilter::isRectangle() const {
    Index row = runs.front().row;
    return std::ranges::all_of(runs, [&](const Run& run) {
        return run.row == row++ && run.first == runs.front().first && run.length == runs.front().length;
    });
}

bool mayUseRuns(const DilationParams& params) {
    return !params.wantsWinners && suitsRuns(params.geometry.rows) && suitsRuns(params.geometry.columns);
}

std::optional<FlatFilter> asFlat(const DilationParams& params, DType lanes, const Buffer& filter) {
    const WindowGeometry& g = params.geometry;
    if (!mayUseRuns(params)) return std::nullopt;

    // Adding -0 leaves every float as it was, either zero included.
    const std::uint64_t neutralWeight = isFloat(lanes) ? topBitOf(lanes) : 0;
    const auto weightAt = [&](Index entry) -> std::optional<std::uint64_t> {
        if (params.flat)
            return filter.as<std::uint8_t>()[entry] != 0 ? std::optional(neutralWeight) : std::nullopt;
        const std::uint64_t bits = loadBits(filter.data(), entry, sizeOf(lanes));
        return neverWins(lanes, bits) ? std::nullopt : std::optional(bits);
    };

    FlatFilter flat;
    Index taps = 0;
    for (Index tap = 0; tap < g.taps(); ++tap) {
        const Index entry = g.reorder(tap) * g.channels;
        const std::optional<std::uint64_t> weight = weightAt(entry);
        for (Index channel = 1; channel < g.channels; ++channel) {
            if (weightAt(entry + channel) != weight) return std::nullopt;
        }
        if (!weight) continue;
        if (taps++ > 0 && *weight != flat.weight) return std::nullopt;
        flat.weight = *weight;

        const Index row = tap / g.columns.taps, column = tap % g.columns.taps;
        const bool continues = !flat.runs.empty() && flat.runs.back().row == row &&
                               flat.runs.back().first + flat.runs.back().length == column;
        if (!continues) flat.runs.push_back({row, column, 0});
        ++flat.runs.back().length;
    }
    const bool needsRounding = isNarrowFloat(params.dtype) && (flat.weight & ~neutralWeight) != 0;
    // A run costs about as much as two taps.
    const Index runs = std::ssize(flat.runs);
    if (taps == 0 || needsRounding || (runs > 8 && 2 * runs > taps && !flat.isRectangle()))
        return std::nullopt;
    return flat;
}

Staging stagingFor(const DilationParams& params, DType lanes, const FlatFilter& filter) {
    Staging staging{flipFor(params, lanes), filter.weight};
    storeExact(lanes, &staging.start, 0, isFloat(lanes) ? params.start : lowestOf(lanes));
    return staging;
}

bool neverWins(DType lanes, std::uint64_t bits) {
    if (lanes == DType::Float32) return !(std::bit_cast<float>(static_cast<std::uint32_t>(bits)) > -INFINITY);
    return lanes == DType::Float64 && !(std::bit_cast<double>(bits) > -INFINITY);
}

// Flipping bits turns erosion into dilation: ~(x - f) is ~x + f, and a float's sign bit negates it. Flipping
// the top bit turns an unsigned order into a signed one, and back.
std::uint64_t flipFor(const DilationParams& params, DType lanes) {
    if (isFloat(lanes)) return params.erode ? topBitOf(lanes) : 0;
    const std::uint64_t erosion = params.dtype == DType::Bool ? 1 : ~std::uint64_t{0};
    return (params.erode ? erosion : 0) ^
           (isSigned(lanes) != isSigned(params.dtype) ? topBitOf(params.dtype) : 0);
}

} // namespace loupe
