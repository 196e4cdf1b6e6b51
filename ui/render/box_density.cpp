#include "ui/render/box_density.h"

#include <cmath>

namespace loupe {

BoxDensity::BoxDensity(QSize size)
    : size_(size), across_((size.width() + 1) * (size.height() + 1)), down_(across_.size()) {}

void BoxDensity::add(const QRectF& box) {
    const auto pixel = [](double place, int extent) {
        return static_cast<int>(std::floor(std::clamp<double>(place, -1, extent)));
    };
    const int left = pixel(box.left(), size_.width()), right = pixel(box.right(), size_.width());
    const int top = pixel(box.top(), size_.height()), bottom = pixel(box.bottom(), size_.height());
    const int stride = size_.width() + 1;
    for (const int y : {top, bottom}) {
        if (y < 0 || y == size_.height()) continue;
        ++across_[y * stride + std::max(left, 0)];
        --across_[y * stride + std::min(right + 1, size_.width())];
    }
    for (const int x : {left, right}) {
        if (x < 0 || x == size_.width()) continue;
        ++down_[std::max(top, 0) * stride + x];
        --down_[std::min(bottom + 1, size_.height()) * stride + x];
    }
}

QImage BoxDensity::image(QColor colour, double opacity) const {
    const int stride = size_.width() + 1;
    std::vector<int> counts;
    counts.reserve(across_.size());
    std::vector<int> columns(size_.width());
    for (int y = 0; y < size_.height(); ++y) {
        for (int x = 0, row = 0; x < size_.width(); ++x) {
            row += across_[y * stride + x];
            columns[x] += down_[y * stride + x];
            counts.push_back(row + columns[x]);
        }
    }
    const double most = std::max(std::ranges::max(counts), 1);
    const QRgb rgb = colour.rgb() & RGB_MASK;
    QImage result(size_, QImage::Format_ARGB32_Premultiplied);
    auto* pixels = reinterpret_cast<QRgb*>(result.bits());
    const auto colourOf = [&](int count) {
        return qPremultiply(rgb | static_cast<QRgb>(255 * opacity * std::sqrt(count / most)) << 24);
    };
    std::array<QRgb, 1024> common{};
    for (int count = 0; count < std::ssize(common) && count <= most; ++count) common[count] = colourOf(count);
    for (const int count : counts) *pixels++ = count < std::ssize(common) ? common[count] : colourOf(count);
    return result;
}

} // namespace loupe
