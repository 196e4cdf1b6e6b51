#include "engine/boxes/corners.h"

#include <numbers>

#include "engine/op_api/declare.h"
#include "engine/tensor/statistics.h"

namespace loupe {

Corners cornersOf(const BoxNumbers& numbers, std::string_view format) {
    const auto [a, b, c, d] = numbers;
    if (format == "yxyx") return {b, a, d, c};
    if (format == "xywh") return {a, b, a + c, b + d};
    if (format.starts_with("cxcywh")) return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
    return numbers;
}

BoxNumbers writtenAs(const Corners& corners, std::string_view format) {
    const auto [x1, y1, x2, y2] = corners;
    if (format == "yxyx") return {y1, x1, y2, x2};
    if (format == "xywh") return {x1, y1, x2 - x1, y2 - y1};
    if (format.starts_with("cxcywh")) return {(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1};
    return corners;
}

double overlapOf(const Corners& a, const Corners& b) {
    const double width = std::min(a[2], b[2]) - std::max(a[0], b[0]),
                 height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
    const auto areaOf = [](const Corners& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
    return width > 0 && height > 0 ? width * height / (areaOf(a) + areaOf(b) - width * height) : 0;
}

double quarterTurnOf(const Attributes& attrs) {
    return (attrs.is("angle_unit", "radians") ? std::numbers::pi / 2 : 90) *
           (attrs.is("angle_direction", "anticlockwise") ? -1 : 1);
}

std::vector<Attribute> angleAttributes() {
    return {
        rare(choiceAttribute("angle_unit", "Angles are in", "degrees", {{"degrees"}, {"radians"}},
                             "For cxcywha.")),
        rare(choiceAttribute("angle_direction", "Angles turn", "clockwise",
                             {{"clockwise"}, {"anticlockwise"}}, "As seen on an image, where y runs down."))};
}

TurnedBox turnedBoxIn(const Tensor& boxes, Index box, double quarterTurn) {
    std::array<double, 5> row{};
    readNumbers(boxes, 5 * box, 1, row);
    return {row[0], row[1], row[2], row[3], row[4] * (90 / quarterTurn)};
}

std::vector<BoxNumbers> boxNumbersIn(const Tensor& boxes, Index first, Index count, double quarterTurn) {
    std::vector<BoxNumbers> numbers(count);
    for (Index i = 0; i < count; ++i) {
        if (boxes.shape().back() == 5) {
            numbers[i] = writtenAs(boundsOf(turnedBoxIn(boxes, first + i, quarterTurn).outline()), "cxcywh");
        } else {
            readNumbers(boxes, 4 * (first + i), 1, numbers[i]);
        }
    }
    return numbers;
}

BoxNumbers BoxTransform::rewritten(const BoxNumbers& given, std::string_view target) const {
    if (!moves() && target == format) return given;
    Corners corners = cornersOf(given, format);
    for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = corners[i] * scale[i % 2] + shift[i % 2];
    return writtenAs(corners, target);
}

} // namespace loupe
