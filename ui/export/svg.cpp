#include <QPaintEngine>
#include <QPainterPath>
#include <QXmlStreamWriter>
#include <cmath>

#include "engine/ui_thread.h"
#include "ui/common/text.h"
#include "ui/export/drawing.h"

// QSvgGenerator drops clipping, blurs images and leaves its title unescaped. This writes what the renderer
// uses instead: solid and hatched fills, clipping to a rectangle, and transforms that only move and scale.
namespace loupe {
namespace {

QString number(double value) {
    return QString::number(std::round(value * 100) / 100, 'g', 10);
}

QImage inFewestChannels(const QImage& image) {
    const QImage straight = image.convertToFormat(QImage::Format_ARGB32);
    const auto* pixels = reinterpret_cast<const QRgb*>(straight.constBits());
    if (std::any_of(pixels, pixels + straight.sizeInBytes() / 4,
                    [](QRgb each) { return qAlpha(each) < 255; }))
        return straight;
    return straight.convertToFormat(straight.allGray() ? QImage::Format_Grayscale8 : QImage::Format_RGB32);
}

class SvgEngine : public QPaintEngine {
public:
    SvgEngine(QXmlStreamWriter& xml, QString idPrefix, double detail)
        : QPaintEngine(AllFeatures), xml_(xml), idPrefix_(std::move(idPrefix)), detail_(detail) {}

    bool begin(QPaintDevice*) override { return true; }
    bool end() override { return true; }
    Type type() const override { return User; }
    void updateState(const QPaintEngineState&) override {}

    using QPaintEngine::drawRects;
    void drawRects(const QRectF* rects, int count) override {
        for (int i = 0; i < count; ++i) {
            startShape("rect", true);
            writeArea(transform().mapRect(rects[i]));
        }
    }

    void drawPath(const QPainterPath& path) override { writePath(path, true); }

    using QPaintEngine::drawPolygon;
    void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override {
        QPainterPath path;
        path.addPolygon(QList<QPointF>(points, points + count));
        if (mode != PolylineMode) path.closeSubpath();
        writePath(path, mode != PolylineMode);
    }

    void drawTextItem(const QPointF& baseline, const QTextItem& item) override {
        if (item.text().trimmed().isEmpty()) return;
        followClip();
        const QFont font = item.font();
        xml_.writeStartElement("text");
        xml_.writeAttribute("x", number(transform().map(baseline).x()));
        xml_.writeAttribute("y", number(transform().map(baseline).y()));
        xml_.writeAttribute("font-size", number(font.pixelSize() * transform().m11()));
        if (font.styleHint() == QFont::Monospace)
            xml_.writeAttribute("font-family", "'JetBrains Mono', monospace");
        if (font.weight() != QFont::Normal) xml_.writeAttribute("font-weight", number(font.weight()));
        // A reader who lacks the font gets another, in the same room.
        xml_.writeAttribute("textLength", number(item.width() * transform().m11()));
        xml_.writeAttribute("lengthAdjust", "spacingAndGlyphs");
        xml_.writeAttribute("xml:space", "preserve");
        writeColour("fill", painter()->pen().color());
        xml_.writeCharacters(legible(item.text()));
        xml_.writeEndElement();
    }

    void drawPixmap(const QRectF& area, const QPixmap& pixmap, const QRectF& part) override {
        drawImage(area, pixmap.toImage(), part, {});
    }

    void drawImage(const QRectF& area, const QImage& image, const QRectF& part,
                   Qt::ImageConversionFlags) override {
        followClip();
        xml_.writeEmptyElement("image");
        writeArea(transform().mapRect(area));
        xml_.writeAttribute("preserveAspectRatio", "none");
        // A browser would also drop pixels of an image that it shrinks.
        if (transform().mapRect(area).width() >= part.width()) {
            xml_.writeAttribute("image-rendering", "optimizeSpeed");
            xml_.writeAttribute("style", "image-rendering:pixelated");
        }
        const QByteArray png = pngOf(inFewestChannels(image.copy(part.toAlignedRect())));
        xml_.writeAttribute("xlink:href", "data:image/png;base64," + png.toBase64());
    }

private:
    QTransform transform() const {
        return painter()->transform() * QTransform::fromScale(1 / detail_, 1 / detail_);
    }

    QString startDefinition(const char* element) {
        const QString id = idPrefix_ + element + QString::number(++definitions_);
        xml_.writeStartElement(element);
        xml_.writeAttribute("id", id);
        return "url(#" + id + ')';
    }

    void followClip() {
        const QRectF clip =
            painter()->hasClipping() ? transform().mapRect(painter()->clipBoundingRect()) : QRectF();
        if (clip == clip_) return;
        if (!clip_.isNull()) xml_.writeEndElement();
        clip_ = clip;
        if (clip.isNull()) return;
        const QString address = startDefinition("clipPath");
        xml_.writeEmptyElement("rect");
        writeArea(clip);
        xml_.writeEndElement();
        xml_.writeStartElement("g");
        xml_.writeAttribute("clip-path", address);
    }

    QString defineHatch(const QColor& colour) {
        const QString address = startDefinition("pattern");
        xml_.writeAttribute("patternUnits", "userSpaceOnUse");
        writeArea({0, 0, 6, 6});
        xml_.writeEmptyElement("path");
        xml_.writeAttribute("d", "M0 6L6 0");
        writeColour("stroke", colour);
        xml_.writeEndElement();
        return address;
    }

    void startShape(const char* element, bool filled) {
        followClip();
        const QBrush brush = filled ? painter()->brush() : QBrush();
        const bool hatched = brush.style() > Qt::SolidPattern;
        const QString otherFill = hatched ? defineHatch(brush.color()) : "none";
        xml_.writeEmptyElement(element);
        brush.style() == Qt::SolidPattern ? writeColour("fill", brush.color())
                                          : xml_.writeAttribute("fill", otherFill);
        const QPen pen = painter()->pen();
        if (pen.style() == Qt::NoPen) return;
        const double width = pen.widthF() * transform().m11();
        writeColour("stroke", pen.color());
        if (number(width) != "1") xml_.writeAttribute("stroke-width", number(width));
        if (pen.capStyle() == Qt::RoundCap) xml_.writeAttribute("stroke-linecap", "round");
        QStringList dashes;
        for (const double length : pen.dashPattern()) dashes << number(length * width);
        if (!dashes.isEmpty()) xml_.writeAttribute("stroke-dasharray", dashes.join(' '));
    }

    void writePath(const QPainterPath& path, bool filled) {
        QString steps;
        for (int i = 0; i < path.elementCount(); ++i) {
            const QPainterPath::Element element = path.elementAt(i);
            const QPointF point = transform().map(QPointF(element));
            steps += QChar("MLC "[element.type]) + number(point.x()) + ' ' + number(point.y());
        }
        startShape("path", filled);
        xml_.writeAttribute("d", steps);
    }

    void writeArea(const QRectF& area) {
        xml_.writeAttribute("x", number(area.x()));
        xml_.writeAttribute("y", number(area.y()));
        xml_.writeAttribute("width", number(area.width()));
        xml_.writeAttribute("height", number(area.height()));
    }

    void writeColour(const QString& use, const QColor& colour) {
        xml_.writeAttribute(use, colour.name());
        if (colour.alpha() < 255) xml_.writeAttribute(use + "-opacity", number(colour.alphaF()));
    }

    QXmlStreamWriter& xml_;
    QString idPrefix_;
    double detail_;
    int definitions_ = 0;
    QRectF clip_;
};

class SvgDevice : public QPaintDevice {
public:
    SvgDevice(SvgEngine& engine, QSize size) : engine_(engine), size_(size) {}
    QPaintEngine* paintEngine() const override { return &engine_; }

protected:
    int metric(PaintDeviceMetric which) const override {
        if (which == PdmWidth) return size_.width();
        if (which == PdmHeight) return size_.height();
        if (which == PdmDevicePixelRatio) return 1;
        if (which == PdmDevicePixelRatioScaled) return static_cast<int>(devicePixelRatioFScale());
        return which == PdmDepth ? 32 : 96;
    }

private:
    SvgEngine& engine_;
    QSize size_;
};

} // namespace

QByteArray svgOf(const Drawing& drawing, const QString& idPrefix, double detail) {
    warnIfUiThread("svgOf");
    const QSizeF size = drawing.size;
    QByteArray bytes;
    QXmlStreamWriter xml(&bytes);
    xml.writeStartElement("svg");
    xml.writeAttribute("xmlns", "http://www.w3.org/2000/svg");
    xml.writeAttribute("xmlns:xlink", "http://www.w3.org/1999/xlink");
    xml.writeAttribute("width", number(drawing.millimetres) + "mm");
    xml.writeAttribute("height", number(drawing.millimetres * size.height() / size.width()) + "mm");
    xml.writeAttribute("viewBox", "0 0 " + number(size.width()) + ' ' + number(size.height()));
    xml.writeAttribute("font-family", "Inter, Helvetica, Arial, sans-serif");
    xml.writeAttribute("style", "font-variant-ligatures:none");
    xml.writeAttribute("role", "img");
    xml.writeTextElement("title", legible(drawing.title));

    SvgEngine engine(xml, idPrefix, detail);
    SvgDevice device(engine, (size * detail).toSize());
    QPainter painter(&device);
    painter.scale(detail, detail);
    painter.fillRect(QRectF({0, 0}, size), drawing.background);
    drawing.paint(painter);
    painter.end();
    xml.writeEndDocument();
    return bytes;
}

} // namespace loupe
