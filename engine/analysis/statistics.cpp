#include "engine/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/runtime/ui_thread.h"
#include "kernels/error.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

constexpr Index chunkLength = 4096;

template <class T, class Convert = std::identity>
void readAs(const Tensor& tensor, Index first, Index stride, std::span<double> numbers,
            Convert convert = {}) {
    const T* values = tensor.values<T>().data();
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

Statistics gather(const Tensor& tensor, Index stride, const std::stop_token& stop) {
    Statistics result;
    // Sums are taken about the first value, or a large mean would swallow the deviation.
    double origin = 0;
    double sum = 0;
    double squares = 0;
    std::vector<double> chunk;
    for (Index done = 0, count = divideUp(tensor.size(), stride); done < count; done += chunkLength) {
        throwIfCancelled(stop);
        chunk.resize(std::min(chunkLength, count - done));
        readNumbers(tensor, done * stride, stride, chunk);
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
    }
    if (result.finite == 0) return result;
    const double offset = sum / static_cast<double>(result.finite);
    result.mean = origin + offset;
    result.deviation =
        std::sqrt(std::max(0.0, squares / static_cast<double>(result.finite) - offset * offset));
    return result;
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
    Index stride = tensor.size() / chunkLength + 1;
    // A stride that shares a factor with the shape would see only some channels or columns.
    while (stride > 1 && std::gcd(stride, tensor.size()) != 1) ++stride;
    return gather(tensor, stride, {});
}

} // namespace loupe
