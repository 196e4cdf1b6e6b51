#pragma once

#include <algorithm>
#include <cmath>

#include "engine/boxes/box_set.h"

namespace loupe {

/// This is a box as COCO writes it. Going through corners would round, and could move an IoU across a
/// threshold.
struct Rect {
    double x = 0, y = 0, width = 0, height = 0;

    static Rect between(const Corners& c) { return {c[0], c[1], c[2] - c[0], c[3] - c[1]}; }
    Corners corners() const { return {x, y, x + width, y + height}; }
    double area() const { return width * height; }
    bool isFinite() const { return std::isfinite(x + y + width + height); }
    Rect scaled(const ImageSize& by) const { return {x * by[0], y * by[1], width * by[0], height * by[1]}; }
    bool operator==(const Rect&) const = default;
};

/// Returns the IoU in pycocotools' arithmetic. With a crowd, it is the share of the detection that lies
/// inside.
inline double overlapOf(const Rect& detection, const Rect& object, bool isCrowd = false) {
    const double width =
        std::min(detection.x + detection.width, object.x + object.width) - std::max(detection.x, object.x);
    if (!(width > 0)) return 0;
    const double height =
        std::min(detection.y + detection.height, object.y + object.height) - std::max(detection.y, object.y);
    if (!(height > 0)) return 0;
    const double shared = width * height;
    return shared / (isCrowd ? detection.area() : detection.area() + object.area() - shared);
}

struct ScoredBox {
    Rect rect;
    double score = 1;
    Index classId = 0;
};

} // namespace loupe
