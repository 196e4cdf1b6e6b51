#pragma once

#include <array>

#include "engine/op_api/attribute.h"

// What an nms step does to the numbers of its boxes, before and after suppressing.
namespace loupe::nms {

using Box = std::array<double, 4>;

/// Between a `box_format` and x1 y1 x2 y2.
Box cornersOf(const Box& numbers, std::string_view format);
Box writtenAs(const Box& corners, std::string_view format);

class BoxTransform {
public:
    explicit BoxTransform(const Attributes& attrs);

    bool changesRead() const { return moves() || !passedAs_.empty(); }
    bool changesKept() const { return moves() || keptAs_ != format_; }
    /// The numbers that the suppression reads.
    Box read(const Box& given) const;
    /// The numbers in `.boxes`.
    Box kept(const Box& given) const;
    const std::string& keptFormat() const { return keptAs_; }

private:
    bool moves() const { return scale_ != std::array{1.0, 1.0} || shift_ != std::array{0.0, 0.0}; }
    Box rewritten(const Box& given, std::string_view format) const;

    std::string format_, passedAs_, keptAs_;
    /// For x and for y.
    std::array<double, 2> scale_{}, shift_{};
};

} // namespace loupe::nms
