#include "kernels/elementwise.h"

#include <cmath>

namespace loupe::reference {
namespace {

template <class T>
T combine(Binary function, T x, T y) {
    // Unsigned arithmetic wraps where signed would be undefined.
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    switch (function) {
        case Binary::Add: return static_cast<T>(Wrapping(x) + Wrapping(y));
        case Binary::Subtract: return static_cast<T>(Wrapping(x) - Wrapping(y));
        case Binary::Multiply: return static_cast<T>(Wrapping(x) * Wrapping(y));
        case Binary::Divide: return std::is_integral_v<T> ? 0 : x / y;
        case Binary::Minimum: return y < x || std::isnan(y) ? y : x;
        case Binary::Maximum: return y > x || std::isnan(y) ? y : x;
        case Binary::Quotient: return quotientOf(x, y);
        case Binary::Remainder: return remainderOf(x, y);
        case Binary::Power: return std::is_integral_v<T> ? 0 : powerOf(x, y);
        case Binary::Greater: return x > y;
        case Binary::GreaterEqual: return x >= y;
        case Binary::Equal: return x == y;
    }
    return 0;
}

template <class T>
T evaluate(Unary function, T x) {
    switch (function) {
        case Unary::Sqrt: return std::sqrt(x);
        case Unary::Log: return std::log(x);
        case Unary::Exp: return std::exp(x);
        case Unary::Sigmoid: return 1 / (1 + std::exp(-x));
        case Unary::Tanh: return std::tanh(x);
        case Unary::Sin: return std::sin(x);
        case Unary::Cos: return std::cos(x);
        case Unary::Floor: return std::floor(x);
        case Unary::Ceil: return std::ceil(x);
        case Unary::Round: return std::nearbyint(x);
    }
    return 0;
}

} // namespace

Buffer binary(const Context& context, const BinaryParams& params, const Buffer& x, const Buffer& y) {
    const Walk& walk = params.walk;
    const Buffer result = Buffer::allocate(walk.count() * params.resultBytes());
    visitComputeType(params.dtype, [&]<class T>(T) {
        context.forTiles(walk.count(), 3 * sizeof(T), [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                const T value =
                    combine(params.function, x.as<T>()[walk.offset(0, i)], y.as<T>()[walk.offset(1, i)]);
                if (isComparison(params.function)) {
                    result.as<std::uint8_t>()[i] = value != 0;
                } else {
                    result.as<T>()[i] = value;
                }
            }
        });
    });
    return result;
}

Buffer unary(const Context& context, const UnaryParams& params, const Buffer& x) {
    const Buffer result = Buffer::allocate(x.bytes());
    context.forTiles(params.count, 2 * sizeOf(params.dtype), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            if (params.dtype == DType::Float32) {
                result.as<float>()[i] = evaluate(params.function, x.as<float>()[i]);
            } else {
                result.as<double>()[i] = evaluate(params.function, x.as<double>()[i]);
            }
        }
    });
    return result;
}

} // namespace loupe::reference
