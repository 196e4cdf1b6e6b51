#include "engine/io/turned_box.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/host/overlaps.h"

namespace loupe {

TurnedBox TurnedBox::along(const Outline& o) {
    const double ux = (o[2] - o[0] + o[4] - o[6]) / 2, uy = (o[3] - o[1] + o[5] - o[7]) / 2;
    const double vx = (o[6] - o[0] + o[4] - o[2]) / 2, vy = (o[7] - o[1] + o[5] - o[3]) / 2;
    const double width = std::hypot(ux, uy);
    return {(o[0] + o[2] + o[4] + o[6]) / 4, (o[1] + o[3] + o[5] + o[7]) / 4, width,
            width > 0 ? std::fabs(ux * vy - uy * vx) / width : std::hypot(vx, vy),
            (width > 0 ? std::atan2(uy, ux) : std::atan2(-vx, vy)) * 180 / std::numbers::pi};
}

Outline TurnedBox::outline() const {
    // The kernels' sine is exact at right angles, but leaves out half turns.
    const auto turned = host::Overlaps<double>::turned_box(0, 0, 0, 0, degrees / 90);
    const double radians = degrees * std::numbers::pi / 180;
    const double half =
        std::copysign(0.5, turned.cosine * std::cos(radians) + turned.sine * std::sin(radians));
    const double ux = half * turned.cosine * width, uy = half * turned.sine * width;
    const double vx = -half * turned.sine * height, vy = half * turned.cosine * height;
    return {x - ux - vx, y - uy - vy, x + ux - vx, y + uy - vy,
            x + ux + vx, y + uy + vy, x - ux + vx, y - uy + vy};
}

double TurnedBox::lean() const {
    const double radians = degrees * std::numbers::pi / 180;
    return (width - height) * std::sin(2 * radians) / 4 + (width + height) * std::sin(4 * radians) / 16;
}

std::array<double, 4> boundsOf(const Outline& o) {
    const auto [left, right] = std::minmax({o[0], o[2], o[4], o[6]});
    const auto [top, bottom] = std::minmax({o[1], o[3], o[5], o[7]});
    return {left, top, right, bottom};
}

} // namespace loupe
