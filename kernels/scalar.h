#pragma once

#include "kernels/dtype.h"

// These work on one element at a time in exact arithmetic. They are slow, and the fast code is held to them.
namespace loupe {

/// Holds every value of every real dtype without rounding.
using Exact = long double;

struct FloatRounding {
    bool towardZero = false;
    bool saturate = false;
};

/// These move an element's bytes as an unsigned number. `bytes` is 1, 2, 4 or 8.
std::uint64_t loadBits(const void* data, std::int64_t index, int bytes);
void storeBits(void* data, std::int64_t index, int bytes, std::uint64_t bits);

Exact decodeFloat(DType dtype, std::uint64_t bits);
std::uint64_t encodeFloat(DType dtype, Exact value, FloatRounding rounding = {});
Exact roundToFloat(DType dtype, Exact value, FloatRounding rounding = {});

/// These give the finite range of a real dtype.
Exact lowestOf(DType dtype);
Exact highestOf(DType dtype);

/// Reads a real dtype. A complex array reads as twice as many elements of `partOf(dtype)`.
Exact loadExact(DType dtype, const void* data, std::int64_t index);
/// Floats round to nearest even. For an integer dtype the value must be whole and finite, and wraps.
void storeExact(DType dtype, void* data, std::int64_t index, Exact value);

} // namespace loupe
