#pragma once

#include <array>

#include "engine/words.h"

namespace loupe::io {

using Box = std::array<double, 4>;

/// A format says what the four numbers of a box mean.
struct BoxFormat {
    enum class Kind { Corners, CornerAndSize, CentreAndSize };

    std::string_view name;
    Kind kind;
    /// This gives the positions of the first x, first y, second x and second y.
    std::array<int, 4> order;
    std::string_view columns;
    std::string_view meaning;

    /// Converts to x1 y1 x2 y2.
    Box corners(const Box& stored) const;
    /// Returns text such as "Corners: x1 y1 x2 y2".
    std::string label() const;
};

/// The first four are the common ones.
inline constexpr std::array<BoxFormat, 8> boxFormats{{
    {"xyxy", BoxFormat::Kind::Corners, {0, 1, 2, 3}, "x1 y1 x2 y2", "Corners"},
    {"xywh", BoxFormat::Kind::CornerAndSize, {0, 1, 2, 3}, "left top w h", "Corner and size"},
    {"cxcywh", BoxFormat::Kind::CentreAndSize, {0, 1, 2, 3}, "cx cy w h", "Centre and size"},
    {"yxyx", BoxFormat::Kind::Corners, {1, 0, 3, 2}, "y1 x1 y2 x2", "Corners, y first"},
    {"yxhw", BoxFormat::Kind::CornerAndSize, {1, 0, 3, 2}, "top left h w", "Corner and size, y first"},
    {"cycxhw", BoxFormat::Kind::CentreAndSize, {1, 0, 3, 2}, "cy cx h w", "Centre and size, y first"},
    {"xxyy", BoxFormat::Kind::Corners, {0, 2, 1, 3}, "x1 x2 y1 y2", "Corners, x before y"},
    {"cxcywha", BoxFormat::Kind::CentreAndSize, {0, 1, 2, 3}, "cx cy w h angle", "Turned"},
}};
inline constexpr std::size_t commonBoxFormats = 4;

Words boxFormatNames();
/// Throws Error for an unknown name.
const BoxFormat& boxFormatNamed(std::string_view name);

} // namespace loupe::io
