#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/turned_box.h"
#include "engine/op_api/attribute.h"
#include "engine/tensor/tensor.h"

// These convert between the ways of writing the four numbers of a box.
namespace loupe {

/// The order is x1 y1 x2 y2.
using Corners = std::array<double, 4>;
/// A `box_format` says what these mean.
using BoxNumbers = std::array<double, 4>;

inline constexpr std::array usualBoxFormats{"xyxy", "xywh", "cxcywh", "yxyx"};

Corners cornersOf(const BoxNumbers& numbers, std::string_view format);
BoxNumbers writtenAs(const Corners& corners, std::string_view format);

/// Returns the plain IoU, which is 0 where either box has no area.
double overlapOf(const Corners& a, const Corners& b);

/// Returns the angle that is a quarter of a turn clockwise, by the attributes angle_unit and angle_direction.
double quarterTurnOf(const Attributes& attrs);
std::vector<Attribute> angleAttributes();
/// Returns one box of a real tensor whose last axis is 5.
TurnedBox turnedBoxIn(const Tensor& boxes, Index box, double quarterTurn);

/// Returns `count` boxes from `first` on, of a real tensor whose last axis is 4 or 5. A turned box gives
/// cxcywh of the upright one around it, which is how `cornersOf` reads the format cxcywha.
std::vector<BoxNumbers> boxNumbersIn(const Tensor& boxes, Index first, Index count, double quarterTurn = 90);

/// This is what a step does to the numbers of its boxes, before and after it chooses among them.
struct BoxTransform {
    /// The step takes the numbers to be in this format.
    std::string format;
    /// They are rewritten in this format first, and still taken as `format`.
    std::optional<std::string> passedAs;
    /// The step's `.boxes` are written in this format.
    std::string keptFormat;
    /// Each has an entry for x and one for y.
    std::array<double, 2> scale{1, 1}, shift{0, 0};
    double quarterTurn = 90;

    bool isTurned() const { return format == "cxcywha"; }
    bool moves() const { return scale != std::array{1.0, 1.0} || shift != std::array{0.0, 0.0}; }
    bool changesRead() const { return moves() || passedAs; }
    bool changesKept() const { return moves() || keptFormat != format; }

    /// Returns the numbers that the step compares.
    BoxNumbers read(const BoxNumbers& given) const { return rewritten(given, passedAs ? *passedAs : format); }
    /// Returns the numbers in `.boxes`.
    BoxNumbers kept(const BoxNumbers& given) const { return rewritten(given, keptFormat); }

private:
    BoxNumbers rewritten(const BoxNumbers& given, std::string_view target) const;
};

} // namespace loupe
