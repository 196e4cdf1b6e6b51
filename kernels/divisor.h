#pragma once

#include <bit>

#include "kernels/shape.h"

namespace loupe {

/// Divides numbers below 2^31 by a multiplication and a shift (Granlund and Montgomery).
class Divisor {
public:
    explicit Divisor(Index value = 1)
        : value_(static_cast<std::uint32_t>(value)),
          shift_(31 + std::bit_width(value_ - 1)),
          multiplier_(((std::uint64_t{1} << shift_) + value_ - 1) / value_) {}

    Index value() const { return value_; }
    Index divide(Index number) const { return static_cast<Index>(number * multiplier_ >> shift_); }

private:
    // where.cl declares the same fields.
    std::uint32_t value_;
    std::uint32_t shift_;
    std::uint64_t multiplier_;
};

} // namespace loupe
