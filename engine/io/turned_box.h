#pragma once

#include <array>

namespace loupe {

/// It has x and y of four corners, in order around a box. The first two span its width.
using Outline = std::array<double, 8>;

/// The angle is in degrees, clockwise on an image, as in OpenCV.
struct TurnedBox {
    double x = 0, y = 0, width = 0, height = 0, degrees = 0;

    /// Returns the box with the outline's centre, area and first side, which for a rectangle is itself.
    static TurnedBox along(const Outline& outline);

    Outline outline() const;
    std::array<double, 5> numbers() const { return {x, y, width, height, degrees}; }
    /// Returns a length that tells apart boxes with the same upright bounds, and is 0 for an upright one.
    double lean() const;
};

/// Returns x1 y1 x2 y2 of the upright box around it.
std::array<double, 4> boundsOf(const Outline& outline);

} // namespace loupe
