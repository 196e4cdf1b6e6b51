#include "engine/boxes/corners.h"

#include "engine/tensor/statistics.h"

namespace loupe {

Corners cornersOf(const BoxNumbers& numbers, std::string_view format) {
    const auto [a, b, c, d] = numbers;
    if (format == "yxyx") return {b, a, d, c};
    if (format == "xywh") return {a, b, a + c, b + d};
    if (format == "cxcywh") return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
    return numbers;
}

BoxNumbers writtenAs(const Corners& corners, std::string_view format) {
    const auto [x1, y1, x2, y2] = corners;
    if (format == "yxyx") return {y1, x1, y2, x2};
    if (format == "xywh") return {x1, y1, x2 - x1, y2 - y1};
    if (format == "cxcywh") return {(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1};
    return corners;
}

double overlapOf(const Corners& a, const Corners& b) {
    const double width = std::min(a[2], b[2]) - std::max(a[0], b[0]),
                 height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
    const auto areaOf = [](const Corners& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
    return width > 0 && height > 0 ? width * height / (areaOf(a) + areaOf(b) - width * height) : 0;
}

std::vector<BoxNumbers> boxNumbersIn(const Tensor& boxes, Index first, Index count) {
    std::vector<BoxNumbers> numbers(count);
    for (Index i = 0; i < count; ++i) readNumbers(boxes, 4 * (first + i), 1, numbers[i]);
    return numbers;
}

BoxNumbers BoxTransform::rewritten(const BoxNumbers& given, std::string_view target) const {
    if (!moves() && target == format) return given;
    Corners corners = cornersOf(given, format);
    for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = corners[i] * scale[i % 2] + shift[i % 2];
    return writtenAs(corners, target);
}

} // namespace loupe
