#include "ui/render/box_density.h"

#include <cmath>
#include <span>

namespace loupe {

QImage pooledImage(QSize size) {
    auto* pixels = new Buffer(Buffer::allocate(sizeof(QRgb) * size.width() * size.height()));
    return QImage(
        pixels->as<uchar>(), size.width(), size.height(), QImage::Format_ARGB32_Premultiplied,
        [](void* owner) { delete static_cast<Buffer*>(owner); }, pixels);
}

BoxDensity::BoxDensity(QSize size)
    : size_(size),
      across_(Buffer::zeros(sizeof(int) * (size.width() + 1) * (size.height() + 1))),
      down_(Buffer::zeros(across_.bytes())) {}

void BoxDensity::add(const QRectF& box) {
    const auto pixel = [](double place, int extent) {
        return static_cast<int>(std::floor(std::clamp<double>(place, -1, extent)));
    };
    const int left = pixel(box.left(), size_.width()), right = pixel(box.right(), size_.width());
    const int top = pixel(box.top(), size_.height()), bottom = pixel(box.bottom(), size_.height());
    const int stride = size_.width() + 1;
    for (const int y : {top, bottom}) {
        if (y < 0 || y == size_.height()) continue;
        ++across_.as<int>()[y * stride + std::max(left, 0)];
        --across_.as<int>()[y * stride + std::min(right + 1, size_.width())];
    }
    for (const int x : {left, right}) {
        if (x < 0 || x == size_.width()) continue;
        ++down_.as<int>()[std::max(top, 0) * stride + x];
        --down_.as<int>()[std::min(bottom + 1, size_.height()) * stride + x];
    }
}

QImage BoxDensity::image(QColor colour, double opacity) && {
    const int stride = size_.width() + 1;
    // Each count goes where an edge that has been summed already was.
    const std::span counts(across_.as<int>(), static_cast<std::size_t>(size_.width()) * size_.height());
    std::vector<int> columns(size_.width());
    for (int y = 0; y < size_.height(); ++y) {
        for (int x = 0, row = 0; x < size_.width(); ++x) {
            row += across_.as<int>()[y * stride + x];
            columns[x] += down_.as<int>()[y * stride + x];
            counts[y * size_.width() + x] = row + columns[x];
        }
    }
    const double most = std::max(std::ranges::max(counts), 1);
    const QRgb rgb = colour.rgb() & RGB_MASK;
    QImage result = pooledImage(size_);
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
