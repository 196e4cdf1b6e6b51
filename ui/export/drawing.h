#pragma once

#include <QImage>
#include <filesystem>
#include <functional>
#include <stop_token>

class QPdfWriter;

// A drawing is laid out once, and painted the same into any format. These functions block, and throw Error.
namespace loupe {

struct Drawing {
    /// The size is in the renderer's units, where ordinary text is 12 high.
    QSizeF size;
    /// This is its width in print.
    double millimetres = 170;
    QString title;
    QColor background = Qt::white;
    std::function<void(QPainter&)> paint;
    /// The pictures that can have an inset lie in these frames.
    std::vector<QRectF> frames;
};

/// Scales the drawing to `width` pixels across. The height follows, if it is not given.
QImage imageOf(const Drawing& drawing, double width, int height = 0);
QByteArray pngOf(const QImage& image);
/// Returns one `svg` element. Its ids start with `idPrefix`, and its images keep `detail` pixels or more to a
/// unit.
QByteArray svgOf(const Drawing& drawing, const QString& idPrefix = {}, double detail = 4);
QByteArray pdfOf(const Drawing& drawing);

/// Starts a PDF whose page size is set, in units of which `width` fill a page.
void beginPdf(QPdfWriter& writer, QPainter& painter, const QString& title, double width);

/// Writes the whole file or nothing, and throws Cancelled if it is stopped.
void saveBytes(const std::filesystem::path& path, const QByteArray& bytes, const std::stop_token& stop);

} // namespace loupe
