#include "ui/export/drawing.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <cmath>

#include "engine/io/write_file.h"
#include "engine/ui_thread.h"
#include "kernels/error.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

/// This is QPainter's own limit.
constexpr double longestImageSide = 32767;
/// The renderer leaves out the detail of an image that is finer than this.
constexpr int pdfDotsPerInch = 600;

} // namespace

QImage imageOf(const Drawing& drawing, double width, int height) {
    warnIfUiThread("imageOf");
    const double across = std::max(1.0, std::round(width));
    const double scale = across / drawing.size.width();
    const double down = height > 0 ? height : std::max(1.0, std::round(drawing.size.height() * scale));
    if (!(std::max(across, down) <= longestImageSide)) {
        fail("a picture of {:.0f}×{:.0f} is over {} pixels a side; lower the scale, or use SVG or PDF",
             across, down, longestImageSide);
    }
    QImage image(static_cast<int>(across), static_cast<int>(down), QImage::Format_RGB32);
    if (image.isNull()) fail("there is no room for a picture of {}×{}", across, down);
    image.fill(drawing.background);
    QPainter painter(&image);
    painter.scale(scale, scale);
    drawing.paint(painter);
    painter.end();
    const int dotsPerMetre = qRound(across / drawing.millimetres * 1000);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    return image;
}

QByteArray pngOf(const QImage& image) {
    QBuffer encoded;
    if (!image.save(&encoded, "PNG")) fail("the picture could not be encoded");
    return encoded.data();
}

void beginPdf(QPdfWriter& writer, QPainter& painter, const QString& title, double width) {
    warnIfUiThread("beginPdf");
    writer.setTitle(legible(title).simplified());
    writer.setCreator("TensorLoupe " LOUPE_VERSION);
    writer.setResolution(pdfDotsPerInch);
    writer.setPageMargins({});
    if (!painter.begin(&writer)) fail("the PDF could not be started");
    // Images would otherwise be JPEG.
    painter.setRenderHint(QPainter::LosslessImageRendering);
    painter.scale(writer.width() / width, writer.width() / width);
}

QByteArray pdfOf(const Drawing& drawing) {
    QBuffer encoded;
    encoded.open(QBuffer::WriteOnly);
    QPdfWriter writer(&encoded);
    // Qt's pages are whole points.
    const double across = std::round(drawing.millimetres / 25.4 * 72);
    const double down = std::ceil(across * drawing.size.height() / drawing.size.width());
    writer.setPageSize(QPageSize({across, down}, QPageSize::Point, {}, QPageSize::ExactMatch));
    QPainter painter;
    beginPdf(writer, painter, drawing.title, drawing.size.width());
    painter.fillRect(QRectF({0, 0}, drawing.size * 2), drawing.background);
    drawing.paint(painter);
    painter.end();
    return encoded.data();
}

void saveBytes(const std::filesystem::path& path, const QByteArray& bytes, const std::stop_token& stop) {
    warnIfUiThread("saveBytes");
    writeFileAtomically(path, {std::string_view(bytes.constData(), bytes.size())}, stop);
}

} // namespace loupe
