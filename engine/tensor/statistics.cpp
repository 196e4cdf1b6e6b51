#include "engine/tensor/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/tensor/vectorised.h"
#include "engine/ui_thread.h"
#include "kernels/error.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

constexpr Index chunkLength = 4096;

template <class T, class Convert = std::identity>
void readAs(const Tensor& tensor, Index first, Index stride, std::span<double> numbers,
            Convert convert = {}) {
    const T* values = tensor.values<T>().data();
    if (stride == 1) {
        // This loop stands apart so that it is vectorised.
        for (std::size_t i = 0; i < numbers.size(); ++i)
            numbers[i] = static_cast<double>(convert(values[first + i]));
        return;
    }
    for (double& number : numbers) {
        number = static_cast<double>(convert(values[first]));
        first += stride;
    }
}

template <DType dtype>
float decodeHalf(std::uint16_t bits) {
    static const std::vector<float> table = [] {
        std::vector<float> values(1 << 16);
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(decodeFloat(dtype, i));
        return values;
    }();
    return table[bits];
}

template <class Visit>
void forChunks(const Tensor& tensor, Index stride, const std::stop_token& stop, Visit visit) {
    std::vector<double> chunk;
    for (Index done = 0, count = divideUp(tensor.size(), stride); done < count; done += chunkLength) {
        throwIfCancelled(stop);
        chunk.resize(std::min(chunkLength, count - done));
        readNumbers(tensor, done * stride, stride, chunk);
        visit(chunk);
    }
}

struct Sums {
    double lowest, highest, sum, squares;
};

/// Returns the sums of the values less `origin`. They are not finite unless every value is.
LOUPE_VECTORISED Sums sumsOf(const double* values, std::size_t count, double origin) {
    using Lanes = double __attribute__((vector_size(32)));
    Lanes lowest = origin - Lanes{}, highest = lowest, sum{}, squares{};
    for (std::size_t i = 0; i < count; i += 4) {
        Lanes some;
        std::memcpy(&some, values + i, sizeof some);
        lowest = some < lowest ? some : lowest;
        highest = some > highest ? some : highest;
        sum += some - origin;
        squares += (some - origin) * (some - origin);
    }
    return {std::min({lowest[0], lowest[1], lowest[2], lowest[3]}),
            std::max({highest[0], highest[1], highest[2], highest[3]}), sum[0] + sum[1] + sum[2] + sum[3],
            squares[0] + squares[1] + squares[2] + squares[3]};
}

Statistics gather(const Tensor& tensor, Index stride, const std::stop_token& stop) {
    Statistics result;
    // Sums are taken about the first value, or a large mean would swallow the deviation.
    double origin = 0;
    double sum = 0;
    double squares = 0;
    forChunks(tensor, stride, stop, [&](const std::vector<double>& chunk) {
        const bool whole = result.finite > 0 && std::ssize(chunk) == chunkLength;
        if (const Sums some = whole ? sumsOf(chunk.data(), chunk.size(), origin) : Sums{.sum = NAN};
            std::isfinite(some.sum)) {
            result.finite += chunkLength;
            result.lowest = std::min(result.lowest, some.lowest);
            result.highest = std::max(result.highest, some.highest);
            sum += some.sum;
            squares += some.squares;
            return;
        }
        for (const double value : chunk) {
            if (std::isnan(value)) {
                ++result.nans;
            } else if (std::isinf(value)) {
                ++(value > 0 ? result.positiveInfinities : result.negativeInfinities);
            } else {
                if (result.finite++ == 0) origin = result.lowest = result.highest = value;
                result.lowest = std::min(result.lowest, value);
                result.highest = std::max(result.highest, value);
                sum += value - origin;
                squares += (value - origin) * (value - origin);
            }
        }
    });
    if (result.finite == 0) return result;
    const double offset = sum / static_cast<double>(result.finite);
    result.mean = origin + offset;
    result.deviation =
        std::sqrt(std::max(0.0, squares / static_cast<double>(result.finite) - offset * offset));
    return result;
}

Index samplingStride(const Tensor& tensor, Index samples = chunkLength) {
    Index stride = tensor.size() / samples + 1;
    // A stride that shares a factor with the shape would see only some channels or columns.
    while (stride > 1 && std::gcd(stride, tensor.size()) != 1) ++stride;
    return stride;
}

std::vector<Index> countInBins(const Tensor& tensor, Index stride, double lowest, double highest, int bins,
                               const std::stop_token& stop) {
    std::vector<Index> counts(bins);
    // Halved, so that the widest range of float64 does not overflow.
    const double scale = bins / (highest / 2 - lowest / 2);
    forChunks(tensor, stride, stop, [&](const std::vector<double>& chunk) {
        for (const double value : chunk) {
            const double place = (value / 2 - lowest / 2) * scale;
            if (std::isfinite(value))
                ++counts[place > 0 ? static_cast<int>(std::min<double>(place, bins - 1)) : 0];
        }
    });
    return counts;
}

} // namespace

void readNumbers(const Tensor& tensor, Index first, Index stride, std::span<double> numbers) {
    switch (tensor.dtype()) {
        case DType::Bool:
        case DType::UInt8: return readAs<std::uint8_t>(tensor, first, stride, numbers);
        case DType::Int8: return readAs<std::int8_t>(tensor, first, stride, numbers);
        case DType::Int16: return readAs<std::int16_t>(tensor, first, stride, numbers);
        case DType::UInt16: return readAs<std::uint16_t>(tensor, first, stride, numbers);
        case DType::Int32: return readAs<std::int32_t>(tensor, first, stride, numbers);
        case DType::Int64: return readAs<std::int64_t>(tensor, first, stride, numbers);
        case DType::Float32: return readAs<float>(tensor, first, stride, numbers);
        case DType::Float64: return readAs<double>(tensor, first, stride, numbers);
        case DType::Float16:
            return readAs<std::uint16_t>(tensor, first, stride, numbers, decodeHalf<DType::Float16>);
        case DType::BFloat16:
            return readAs<std::uint16_t>(tensor, first, stride, numbers, decodeHalf<DType::BFloat16>);
        case DType::String:
            return readAs<std::string_view>(tensor, first, stride, numbers, std::ranges::size);
        default:
            for (Index i = 0; i < std::ssize(numbers); ++i) numbers[i] = tensor.number(first + i * stride);
    }
}

Statistics statisticsOf(const Tensor& tensor, const std::stop_token& stop) {
    warnIfUiThread("statisticsOf");
    return gather(tensor, 1, stop);
}

Statistics sampledStatistics(const Tensor& tensor) {
    return gather(tensor, samplingStride(tensor), {});
}

std::vector<Index> histogramOf(const Tensor& tensor, double lowest, double highest, int bins,
                               const std::stop_token& stop) {
    warnIfUiThread("histogramOf");
    constexpr Index mostCounted = Index{1} << 19;
    return countInBins(tensor, samplingStride(tensor, mostCounted), lowest, highest, bins, stop);
}

double otsuThreshold(const Tensor& tensor) {
    constexpr int bins = 256;
    const Statistics range = sampledStatistics(tensor);
    const std::vector<Index> counts =
        countInBins(tensor, samplingStride(tensor), range.lowest, range.highest, bins, {});
    double totalSum = 0;
    for (int bin = 0; bin < bins; ++bin) totalSum += static_cast<double>(bin * counts[bin]);

    // Every level in an empty gap splits equally well, so the middle of the gap is taken.
    double below = 0, belowSum = 0, widestSpread = 0;
    int firstBest = 0, lastBest = 0;
    for (int bin = 0; bin < bins; ++bin) {
        below += static_cast<double>(counts[bin]);
        belowSum += static_cast<double>(bin * counts[bin]);
        const double above = static_cast<double>(range.finite) - below;
        if (below == 0 || above == 0) continue;
        const double spread = below * above * std::pow(belowSum / below - (totalSum - belowSum) / above, 2);
        if (spread > widestSpread) firstBest = bin;
        if (spread >= widestSpread) lastBest = bin;
        widestSpread = std::max(widestSpread, spread);
    }
    return std::lerp(range.lowest, range.highest, ((firstBest + lastBest) / 2.0 + 1) / bins);
}

} // namespace loupe
