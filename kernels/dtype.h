#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace loupe {

/// A bool is one byte, 0 or 1. A string is a std::string_view into text that its tensor keeps alive.
enum class DType : std::uint8_t {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float8E4M3,
    Float8E5M2,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
    String,
};

enum class DTypeKind : std::uint8_t { Bool, Signed, Unsigned, Float, Complex, String };

struct DTypeInfo {
    DType dtype;
    std::string_view name;
    DTypeKind kind;
    int bytes;
    int exponentBits = 0;
    int fractionBits = 0;
};

inline constexpr std::array<DTypeInfo, 18> allDTypes{{
    {DType::Bool, "bool", DTypeKind::Bool, 1},
    {DType::Int8, "int8", DTypeKind::Signed, 1},
    {DType::Int16, "int16", DTypeKind::Signed, 2},
    {DType::Int32, "int32", DTypeKind::Signed, 4},
    {DType::Int64, "int64", DTypeKind::Signed, 8},
    {DType::UInt8, "uint8", DTypeKind::Unsigned, 1},
    {DType::UInt16, "uint16", DTypeKind::Unsigned, 2},
    {DType::UInt32, "uint32", DTypeKind::Unsigned, 4},
    {DType::UInt64, "uint64", DTypeKind::Unsigned, 8},
    {DType::Float8E4M3, "float8_e4m3fn", DTypeKind::Float, 1, 4, 3},
    {DType::Float8E5M2, "float8_e5m2", DTypeKind::Float, 1, 5, 2},
    {DType::Float16, "float16", DTypeKind::Float, 2, 5, 10},
    {DType::BFloat16, "bfloat16", DTypeKind::Float, 2, 8, 7},
    {DType::Float32, "float32", DTypeKind::Float, 4, 8, 23},
    {DType::Float64, "float64", DTypeKind::Float, 8, 11, 52},
    {DType::Complex64, "complex64", DTypeKind::Complex, 8},
    {DType::Complex128, "complex128", DTypeKind::Complex, 16},
    {DType::String, "string", DTypeKind::String, sizeof(std::string_view)},
}};

constexpr const DTypeInfo& infoOf(DType dtype) {
    return allDTypes[static_cast<std::size_t>(dtype)];
}
constexpr std::string_view nameOf(DType dtype) {
    return infoOf(dtype).name;
}
constexpr int sizeOf(DType dtype) {
    return infoOf(dtype).bytes;
}
constexpr bool isSigned(DType dtype) {
    return infoOf(dtype).kind == DTypeKind::Signed;
}
constexpr bool isInteger(DType dtype) {
    return isSigned(dtype) || infoOf(dtype).kind == DTypeKind::Unsigned;
}
constexpr bool isFloat(DType dtype) {
    return infoOf(dtype).kind == DTypeKind::Float;
}
constexpr bool isNarrowFloat(DType dtype) {
    return isFloat(dtype) && sizeOf(dtype) < 4;
}
constexpr bool isComplex(DType dtype) {
    return infoOf(dtype).kind == DTypeKind::Complex;
}
/// Returns whether the dtype is bool, an integer or a float.
constexpr bool isReal(DType dtype) {
    return !isComplex(dtype) && dtype != DType::String;
}
/// Returns the dtype of each half of a complex number. Any other dtype is its own part.
constexpr DType partOf(DType dtype) {
    if (dtype == DType::Complex64) return DType::Float32;
    return dtype == DType::Complex128 ? DType::Float64 : dtype;
}

std::optional<DType> dtypeNamed(std::string_view name);

} // namespace loupe
