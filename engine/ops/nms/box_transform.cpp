#include "engine/ops/nms/box_transform.h"

namespace loupe::nms {

Box cornersOf(const Box& numbers, std::string_view format) {
    const auto [a, b, c, d] = numbers;
    if (format == "yxyx") return {b, a, d, c};
    if (format == "xywh") return {a, b, a + c, b + d};
    if (format == "cxcywh") return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
    return numbers;
}

Box writtenAs(const Box& corners, std::string_view format) {
    const auto [x1, y1, x2, y2] = corners;
    if (format == "yxyx") return {y1, x1, y2, x2};
    if (format == "xywh") return {x1, y1, x2 - x1, y2 - y1};
    if (format == "cxcywh") return {(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1};
    return corners;
}

BoxTransform::BoxTransform(const Attributes& attrs)
    : format_(attrs.word("box_format")),
      passedAs_(attrs.has("pass_boxes_as") ? attrs.word("pass_boxes_as") : ""),
      keptAs_(attrs.has("kept_box_format") ? attrs.word("kept_box_format") : format_) {
    const auto perAxis = [&](const std::string& name) {
        return std::array{attrs.number(name), attrs.number(attrs.has(name + "_y") ? name + "_y" : name)};
    };
    scale_ = perAxis("coordinate_scale");
    shift_ = perAxis("coordinate_shift");
}

Box BoxTransform::read(const Box& given) const {
    return rewritten(given, passedAs_.empty() ? format_ : passedAs_);
}

Box BoxTransform::kept(const Box& given) const {
    return rewritten(given, keptAs_);
}

Box BoxTransform::rewritten(const Box& given, std::string_view format) const {
    if (!moves() && format == format_) return given;
    Box corners = cornersOf(given, format_);
    for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = corners[i] * scale_[i % 2] + shift_[i % 2];
    return writtenAs(corners, format);
}

} // namespace loupe::nms
