#include "ui/layers/picture_layer.h"

#include <QtMath>

#include "ui/common/theme.h"
#include "ui/render/renderer.h"
#include "ui/render/tiles.h"

namespace loupe {

void PictureLayer::paint(const PaintContext& context) const {
    paintPicture(context.painter, *picture_, context.toView, context.frame);
}

std::shared_ptr<const Layer> PictureLayer::recoloured(const Recolouring& recolour) const {
    return std::make_shared<const PictureLayer>(recolour(*picture_));
}

void ValueLabelLayer::paint(const PaintContext& context) const {
    QPainter& painter = context.painter;
    const Picture& picture = *context.pane.picture();
    const Plane& plane = picture.plane;
    const double side = context.toView.m11();
    if (side < std::max(34.0, 14.0 * static_cast<double>(plane.shownChannels))) return;
    painter.setFont(theme::mono(side < 48 ? 10 : 12));
    const QFontMetricsF metrics(painter.font());
    const QRect part = context.toView.inverted().mapRect(context.frame).toAlignedRect();
    for (int y = part.top(); y <= part.bottom(); ++y) {
        for (int x = part.left(); x <= part.right(); ++x) {
            QStringList values = picture.valuesAt({x, y});
            if (values.isEmpty()) continue;
            for (int channel = 0; channel < values.size(); ++channel) {
                QString& value = values[channel];
                if (metrics.horizontalAdvance(value) > side - 2 && isReal(picture.tensor.dtype())) {
                    value = QString::number(picture.tensor.number(plane.indexAt(y, x, channel)), 'g', 3);
                    // Eliding would hide the exponent.
                    value.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-");
                }
                value = metrics.elidedText(value, Qt::ElideRight, side - 2);
            }
            const QRgb behind = picture.colourPart({x, y, 1, 1}, 1).pixel(0, 0);
            painter.setPen(qGray(behind) > 130 ? Qt::black : Qt::white);
            painter.drawText(context.toView.mapRect(QRectF(x, y, 1, 1)), Qt::AlignCenter, values.join('\n'));
        }
    }
}

void PixelPickLayer::paintOverlay(const PaintContext& context) const {
    if (!context.pick.pixel) return;
    QPainter& painter = context.painter;
    const QRectF cell = context.toView.mapRect(QRectF(*context.pick.pixel, QSizeF(1, 1)));
    const QRectF ring = centred(cell.size().expandedTo({9, 9}), cell.center());
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(Qt::black, 4));
    painter.drawRect(ring);
    painter.setPen(QPen(theme::suppressed, 2));
    painter.drawRect(ring);
}

std::optional<Pick> PixelPickLayer::pickOf(QPoint pixel) const {
    return plane_.contains(pixel) ? std::optional(Pick{.pixel = pixel}) : std::nullopt;
}

std::optional<Pick> PixelPickLayer::pickAt(QPointF point, double, const Pick&) const {
    return pickOf({qFloor(point.x()), qFloor(point.y())});
}

std::optional<Pick> PixelPickLayer::pickBeside(const Pick& former, QPoint direction, QPointF centre) const {
    if (former.pixel) return pickOf(*former.pixel + direction);
    return pickOf({static_cast<int>(static_cast<double>(plane_.columns - 1) * centre.x()),
                   static_cast<int>(static_cast<double>(plane_.rows - 1) * centre.y())});
}

std::optional<QRectF> PixelPickLayer::areaOf(const Pick& pick) const {
    if (!pick.pixel || !plane_.contains(*pick.pixel)) return std::nullopt;
    return QRectF(*pick.pixel, QSizeF(1, 1));
}

void addValueLayers(Pane& pane, const std::shared_ptr<const Picture>& picture) {
    pane.add<PictureLayer>(picture);
    pane.add<ValueLabelLayer>();
    pane.add<PixelPickLayer>(picture->plane);
}

} // namespace loupe
