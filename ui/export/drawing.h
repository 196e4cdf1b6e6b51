#pragma once

#include <QImage>
#include <filesystem>
#include <functional>
#include <stop_token>

class QPdfWriter;

// Something laid out once, and painted the same into any format. All of it is heavy, and throws Error.
namespace loupe {

struct Drawing {
    /// In the renderer's units, where ordinary text is 12 high.
    QSizeF size;
    /// Its width in print.
    double millimetres = 170;
    QString title;
    QColor background = Qt::white;
    std::function<void(QPainter&)> paint;
    /// Where the pictures lie that can have an inset.
    std::vector<QRectF> frames;
};

/// Scaled to fill `pixels` across. The height follows, if it is not given.
QImage imageOf(const Drawing& drawing, double width, int height = 0);
QByteArray pngOf(const QImage& image);
/// One `svg` element. Its ids start with `idPrefix`, and its images keep `detail` pixels or more to a unit.
QByteArray svgOf(const Drawing& drawing, const QString& idPrefix = {}, double detail = 4);
QByteArray pdfOf(const Drawing& drawing);

/// Starts a PDF whose page size is set, in units of which `width` fill a page.
void beginPdf(QPdfWriter& writer, QPainter& painter, const QString& title, double width);

/// Atomic. Also throws Cancelled.
void saveBytes(const std::filesystem::path& path, const QByteArray& bytes, const std::stop_token& stop);

/// Without the control characters that XML forbids and fonts lack. Line breaks stay.
QString legible(QString text);

} // namespace loupe
