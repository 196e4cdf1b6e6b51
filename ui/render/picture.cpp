#include "ui/render/picture.h"

#include <cmath>

#include "engine/io/literal.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/render/tiles.h"

namespace loupe {
namespace {

using Channels = std::array<std::vector<double>, 4>;

QRgb colourAt(const Picture& picture, const Channels& values, Index column) {
    const PictureStyle& style = picture.style;
    const Index count = picture.plane.shownChannels;
    const ColourScale& scale = picture.scale;
    const double first = values[0][column];
    if (style.stencil) {
        for (Index channel = 0; channel < count; ++channel) {
            if (values[channel][column] != 0) return qPremultiply(*style.stencil);
        }
        return 0;
    }
    if (style.codes) {
        double code = first;
        for (Index channel = 1; channel < count && style.codes->highestWins; ++channel)
            code = std::max(code, values[channel][column]);
        return style.codes->colours.at(static_cast<Index>(code) - style.codes->firstCode);
    }
    if (style.tone == Tone::Labels)
        return first > 0 ? QColor::fromHsv(static_cast<int>(std::fmod(first * 137.5, 360)), 150, 235).rgb()
                         : theme::backdrop.rgb();
    if (picture.hasPalette && first < static_cast<double>(style.file->palette.size())) {
        const auto& entry = style.file->palette[static_cast<std::size_t>(first)];
        return qRgb(entry[0], entry[1], entry[2]);
    }
    if (count == 1) return scale.colourOf(first);
    for (Index channel = 0; channel < count; ++channel) {
        if (!std::isfinite(values[channel][column])) return scale.colourOf(values[channel][column]);
    }
    // A fourth channel is data like the others, and must not hide them as alpha would.
    return qRgb(scale.levelOf(first), scale.levelOf(values[1][column]), scale.levelOf(values[2][column]));
}

/// Colours a whole row in the usual case. Returns false if any pixel needs more care.
bool colourPlainRow(const Picture& picture, const Channels& values, std::vector<int>& levels, QRgb* line) {
    const Index count = picture.plane.shownChannels;
    if (picture.style.stencil || picture.style.codes || picture.hasPalette ||
        picture.style.tone == Tone::Labels)
        return false;
    const std::size_t length = values[0].size();
    levels.resize(count * length);
    for (Index channel = 0; channel < count; ++channel) {
        if (!picture.scale.levelsOf(values[channel], levels.data() + channel * length)) return false;
    }
    const int* first = levels.data();
    const std::array<QRgb, 256>& colours = picture.scale.colours();
    if (count == 1) {
        for (std::size_t x = 0; x < length; ++x) line[x] = colours[first[x]];
    } else {
        for (std::size_t x = 0; x < length; ++x)
            line[x] = qRgb(first[x], first[length + x], first[2 * length + x]);
    }
    return true;
}

/// Borrows pooled memory. QImage's own would often be fresh pages, faulted in for every picture of a drag.
QImage uninitialisedImage(QSize size) {
    auto pixels =
        std::make_unique<Buffer>(Buffer::allocateOutsideBudget(sizeof(QRgb) * size.width() * size.height()));
    const auto release = [](void* buffer) { delete static_cast<Buffer*>(buffer); };
    QImage image(pixels->as<uchar>(), size.width(), size.height(), QImage::Format_ARGB32_Premultiplied,
                 release, pixels.get());
    if (image.isNull()) throw std::bad_alloc();
    std::ignore = pixels.release();
    return image;
}

/// This is done by hand, since QImage::scaled shares a thread pool with the UI thread's painting.
QImage halved(const QImage& image) {
    QImage half = uninitialisedImage({(image.width() + 1) / 2, (image.height() + 1) / 2});
    const auto mean = [](QRgb a, QRgb b) { return (a & b) + (((a ^ b) & 0xfefefefe) >> 1); };
    for (int y = 0; y < half.height(); ++y) {
        const auto* upper = reinterpret_cast<const QRgb*>(image.scanLine(2 * y));
        const auto* lower =
            reinterpret_cast<const QRgb*>(image.scanLine(std::min(2 * y + 1, image.height() - 1)));
        auto* line = reinterpret_cast<QRgb*>(half.scanLine(y));
        const int pairs = image.width() / 2;
        for (int x = 0; x < pairs; ++x)
            line[x] = mean(mean(upper[2 * x], upper[2 * x + 1]), mean(lower[2 * x], lower[2 * x + 1]));
        if (pairs < half.width()) line[pairs] = mean(upper[2 * pairs], lower[2 * pairs]);
    }
    return half;
}

} // namespace

QStringList Picture::valuesAt(QPoint pixel) const {
    QStringList values;
    if (!plane.contains(pixel)) return values;
    for (Index channel = 0; channel < plane.shownChannels; ++channel) {
        const Index element = plane.indexAt(pixel.y(), pixel.x(), channel);
        values << (style.codes && !style.codes->names.isEmpty()
                       ? style.codes->names.at(static_cast<Index>(tensor.number(element)) -
                                               style.codes->firstCode)
                       : qt(elementText(tensor, element)));
    }
    return values;
}

QSize Picture::sizeAt(Index step) const {
    return {static_cast<int>(divideUp(plane.columns, step)), static_cast<int>(divideUp(plane.rows, step))};
}

QImage Picture::colourPart(const QRect& part, Index step, const std::stop_token& stop) const {
    QImage image = uninitialisedImage(part.size());
    Channels values;
    std::vector<int> rowLevels;
    for (int y = 0; y < image.height(); ++y) {
        throwIfCancelled(stop);
        const Index row = (part.top() + y) * step;
        const Index length =
            std::clamp<Index>(divideUp(plane.lengthOf(row), step) - part.left(), 0, part.width());
        for (Index channel = 0; channel < plane.shownChannels; ++channel) {
            values[channel].resize(length);
            readNumbers(tensor, plane.indexAt(row, part.left() * step, channel), plane.columnStride() * step,
                        values[channel]);
        }
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        if (!colourPlainRow(*this, values, rowLevels, line)) {
            for (Index x = 0; x < length; ++x) line[x] = colourAt(*this, values, x);
        }
        std::fill(line + length, line + image.width(), 0);
    }
    return image;
}

std::vector<QRectF> sparseMarks(const Picture& picture, Index most) {
    std::vector<QRectF> marks;
    std::vector<double> chunk;
    for (Index first = 0, found = 0; first < picture.tensor.size(); first += std::ssize(chunk)) {
        chunk.resize(std::min<Index>(4096, picture.tensor.size() - first));
        readNumbers(picture.tensor, first, 1, chunk);
        for (Index i = 0; i < std::ssize(chunk); ++i) {
            if (chunk[i] == 0) continue;
            if (++found > most) return {};
            if (const auto pixel = picture.plane.pixelOf(first + i)) marks.emplace_back(*pixel, QSizeF(1, 1));
        }
    }
    return marks;
}

std::shared_ptr<const Picture> makePicture(const Tensor& tensor, const PictureStyle& style,
                                           const std::stop_token& stop) {
    auto picture = std::make_shared<Picture>();
    picture->tensor = tensor;
    picture->plane = Plane(tensor.shape(), style.slice);
    picture->style = style;
    while (std::max(picture->plane.rows, picture->plane.columns) > style.longestSide * picture->sampling)
        picture->sampling *= 2;
    if (picture->sampling > 1 && style.longestSide == PictureStyle{}.longestSide)
        picture->tiles = std::make_shared<Tiles>();
    picture->statistics = statisticsOf(tensor, stop);
    picture->scale = ColourScale::fitting(tensor.dtype(), picture->statistics, style.tone);
    ColourScale& scale = picture->scale;
    picture->span = {scale.lowest, scale.highest};
    scale.map = style.colours.map.value_or(scale.map);
    std::tie(scale.lowest, scale.highest) = style.colours.range.value_or(picture->span);
    picture->span = {std::min(picture->span.first, scale.lowest),
                     std::max(picture->span.second, scale.highest)};
    const bool hasColourBar =
        !style.codes && !style.stencil && style.longestSide == PictureStyle{}.longestSide;
    if (hasColourBar)
        picture->histogram = histogramOf(tensor, picture->span.first, picture->span.second,
                                         tensor.dtype() == DType::Bool ? 2 : 64, stop);
    picture->hasPalette = style.file && !style.file->palette.empty() && picture->plane.channels == 1;

    std::vector<QImage>& levels = picture->levels;
    levels.push_back(
        picture->colourPart({{0, 0}, picture->sizeAt(picture->sampling)}, picture->sampling, stop));
    while (std::max(levels.back().width(), levels.back().height()) > 64) {
        throwIfCancelled(stop);
        levels.push_back(halved(levels.back()));
    }
    return picture;
}

} // namespace loupe
