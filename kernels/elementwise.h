#pragma once

#include <cmath>

#include "kernels/kernel.h"
#include "kernels/walk.h"

namespace loupe {

/// elementwise.cl numbers these the same way.
enum class Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Minimum,
    Maximum,
    Quotient,
    Remainder,
    Power,
    Greater,
    GreaterEqual,
    Equal
};
enum class Unary { Sqrt, Log, Exp, Sigmoid, Tanh, Sin, Cos, Floor, Ceil, Round };

constexpr bool isComparison(Binary function) {
    return function >= Binary::Greater;
}

/// Returns the dtype that the kernels compute in for a real dtype. It holds every value, and rounding or
/// wrapping a result back gives what computing in the dtype itself would.
constexpr DType computeDTypeOf(DType dtype) {
    if (isNarrowFloat(dtype)) return DType::Float32;
    if (dtype == DType::Bool || dtype == DType::UInt8) return DType::UInt8;
    if (dtype == DType::UInt32) return DType::Int64;
    return sizeOf(dtype) < 4 ? DType::Int32 : dtype;
}

/// Calls `visitor` with a zero of the C++ type of a compute dtype.
template <class Visitor>
auto visitComputeType(DType dtype, Visitor visitor) {
    switch (dtype) {
        case DType::UInt8: return visitor(std::uint8_t{});
        case DType::Int32: return visitor(std::int32_t{});
        case DType::Int64: return visitor(std::int64_t{});
        case DType::UInt64: return visitor(std::uint64_t{});
        case DType::Float32: return visitor(float{});
        default: return visitor(double{});
    }
}

/// Returns x / y rounded toward zero. For integers it is 0 where y is, and wraps.
template <class T>
T quotientOf(T x, T y) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::trunc(x / y);
    } else {
        if (std::is_signed_v<T> && y == T(-1)) return static_cast<T>(0 - std::uint64_t(x));
        return y == 0 ? 0 : x / y;
    }
}

/// Returns what that quotient leaves, with the sign of x. For integers it is 0 where y is.
template <class T>
T remainderOf(T x, T y) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::fmod(x, y);
    } else {
        return y == 0 || (std::is_signed_v<T> && y == T(-1)) ? 0 : x % y;
    }
}

/// C gives 1 for these two even with NaN, but glibc makes an exception of a signalling one.
template <class T>
T powerOf(T x, T y) {
    return y == 0 || x == 1 ? 1 : static_cast<T>(std::pow(x, y));
}

/// Integers wrap, and Divide and Power take only floats. Minimum and maximum pass NaN on, and return x when
/// the two are equal.
struct BinaryParams {
    Binary function = Binary::Add;
    DType dtype = DType::Float32; ///< This must be a result of computeDTypeOf.
    Walk walk;

    DType arithmetic() const { return dtype; }
    int resultBytes() const { return isComparison(function) ? 1 : sizeOf(dtype); }
};

struct UnaryParams {
    Unary function = Unary::Sqrt;
    DType dtype = DType::Float32; ///< This is float32 or float64.
    Index count = 0;

    DType arithmetic() const { return dtype; }
};

using BinaryFunction = Buffer(const Context&, const BinaryParams&, const Buffer& x, const Buffer& y);
using UnaryFunction = Buffer(const Context&, const UnaryParams&, const Buffer& x);
namespace reference {
BinaryFunction binary;
UnaryFunction unary;
} // namespace reference
namespace cpu {
BinaryFunction binary;
UnaryFunction unary;
} // namespace cpu
namespace opencl {
BinaryFunction binary;
UnaryFunction unary;
} // namespace opencl

inline constexpr Kernel<BinaryFunction> binaryKernel{"arithmetic", reference::binary, cpu::binary,
                                                     opencl::binary};
/// On the host these are the C library's functions, so both backends give the same bits.
inline constexpr Kernel<UnaryFunction> unaryKernel{"function", reference::unary, cpu::unary, opencl::unary};

} // namespace loupe
