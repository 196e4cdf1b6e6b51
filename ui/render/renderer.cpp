#include "ui/render/renderer.h"

#include <QPainter>
#include <cmath>

#include "engine/analysis/compare/compare.h"
#include "ui/render/box_painter.h"
#include "ui/render/captions.h"
#include "ui/render/theme.h"
#include "ui/render/tiles.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr double margin = 12;
constexpr double headerHeight = 28;
constexpr double footerHeight = 62;
/// So that a scalar is a tile and not a wall.
constexpr double largestFittedPixel = 120;

double columnWidth(const Scene& scene, double width) {
    const auto count = static_cast<double>(std::max<std::size_t>(scene.panes.size(), 1));
    return std::max((width - margin * (count + 1)) / count, 1.0);
}

double messageHeight(const Pane& pane) {
    return pane.agreement ? 30.0 * static_cast<double>(pane.agreement->rows.size() + 1) : 180;
}

double fittingScale(const Pane& pane, QSizeF room) {
    const double scale =
        std::min(room.width() / pane.extent().width(), room.height() / pane.extent().height());
    return pane.picture ? std::min(scale, largestFittedPixel) : scale;
}

QRectF centred(QSizeF size, QPointF centre) {
    return {centre - QPointF(size.width(), size.height()) / 2, size};
}

QTransform mapping(const QRectF& from, const QRectF& to) {
    QTransform transform = QTransform::fromTranslate(to.left(), to.top());
    transform.scale(to.width() / from.width(), to.height() / from.height());
    return transform.translate(-from.left(), -from.top());
}

void paintValues(QPainter& painter, const Picture& picture, const QTransform& toView, const QRectF& frame) {
    const Plane& plane = picture.plane;
    const double side = toView.m11();
    if (side < std::max(34.0, 14.0 * static_cast<double>(plane.shownChannels))) return;
    painter.setFont(theme::mono(side < 48 ? 10 : 12));
    const QFontMetricsF metrics(painter.font());
    const QRect part = toView.inverted().mapRect(frame).toAlignedRect();
    for (int y = part.top(); y <= part.bottom(); ++y) {
        for (int x = part.left(); x <= part.right(); ++x) {
            QStringList values = picture.valuesAt({x, y});
            if (values.isEmpty()) continue;
            for (int channel = 0; channel < values.size(); ++channel) {
                QString& value = values[channel];
                if (metrics.horizontalAdvance(value) > side - 2 && isReal(picture.tensor.dtype())) {
                    value = QString::number(picture.tensor.number(plane.indexAt(y, x, channel)), 'g', 3);
                }
                value = metrics.elidedText(value, Qt::ElideRight, side - 2);
            }
            const QRgb behind = picture.colourPart({x, y, 1, 1}, 1).pixel(0, 0);
            painter.setPen(qGray(behind) > 130 ? Qt::black : Qt::white);
            painter.drawText(toView.mapRect(QRectF(x, y, 1, 1)), Qt::AlignCenter, values.join('\n'));
        }
    }
}

void paintPickedPixel(QPainter& painter, QPoint pixel, const QTransform& toView) {
    const QRectF cell = toView.mapRect(QRectF(pixel, QSizeF(1, 1)));
    const QRectF ring = centred(cell.size().expandedTo({9, 9}), cell.center());
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(Qt::black, 4));
    painter.drawRect(ring);
    painter.setPen(QPen(theme::suppressed, 2));
    painter.drawRect(ring);
}

void paintHighlights(QPainter& painter, const std::vector<QRectF>& places, const QTransform& toView,
                     const QRectF& frame) {
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme::highlight, places.size() > 100 ? 1 : 2));
    for (const QRectF& place : places) {
        const QRectF area = toView.mapRect(place).adjusted(-3, -3, 3, 3) & frame.adjusted(-4, -4, 4, 4);
        if (!area.isEmpty()) painter.drawRect(area);
    }
}

void paintSeed(QPainter& painter, const std::vector<QRect>& blocks, const QTransform& toView,
               const QRectF& frame) {
    QRegion region;
    for (const QRect& block : blocks) {
        const QRectF area = toView.mapRect(QRectF(block));
        region += (centred(area.size().expandedTo({5, 5}), area.center()) & frame).toRect();
    }
    for (const QRect& part : region) painter.fillRect(part, theme::faded(theme::kept, 0.55));
}

} // namespace

std::vector<PaneGeometry> layOut(const Scene& scene, const Camera& camera, const QRectF& area) {
    const QSizeF room(columnWidth(scene, area.width()),
                      std::max(area.height() - headerHeight - footerHeight, 1.0));
    std::vector<PaneGeometry> places;
    double tallest = 0;
    for (const Pane& pane : scene.panes) {
        const double left =
            area.left() + margin + static_cast<double>(places.size()) * (room.width() + margin);
        const QRectF column({left, area.top() + headerHeight}, room);
        PaneGeometry& place = places.emplace_back();
        place.frame = centred(room.boundedTo({room.width(), messageHeight(pane)}), column.center());
        if (pane.isDrawn()) {
            const Camera view = pane.sharesCamera ? camera : Camera{};
            const QSizeF drawn = pane.extent().size() * fittingScale(pane, room) * view.zoom;
            place.frame = centred(drawn.boundedTo(room), column.center());
            QRectF whole({0, 0}, drawn);
            whole.moveLeft(std::clamp(column.center().x() - view.centre.x() * drawn.width(),
                                      std::min(place.frame.right() - drawn.width(), place.frame.left()),
                                      place.frame.left()));
            whole.moveTop(std::clamp(column.center().y() - view.centre.y() * drawn.height(),
                                     std::min(place.frame.bottom() - drawn.height(), place.frame.top()),
                                     place.frame.top()));
            place.toView = mapping(pane.extent(), whole);
        }
        tallest = std::max(tallest, place.frame.height());
    }
    // Captions hug the pictures, in one line across the panes.
    for (PaneGeometry& place : places) {
        const double width = std::max(place.frame.width(), std::min(room.width(), 360.0));
        const QRectF block = centred({width, tallest}, place.frame.center());
        place.header = {block.left(), block.top() - headerHeight, width, headerHeight - 4};
        place.footer = {block.left(), block.bottom() + 6, width, footerHeight - 6};
    }
    return places;
}

void paintContents(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                   const Pick& pick) {
    const QTransform toView = mapping(window, frame);
    painter.save();
    painter.setClipRect(frame, painter.hasClipping() ? Qt::IntersectClip : Qt::ReplaceClip);
    painter.fillRect(frame, theme::backdrop);
    if (pane.picture) paintPicture(painter, *pane.picture, toView, frame);
    if (pane.marks) paintPicture(painter, *pane.marks, toView, frame);
    if (pane.boxes) {
        if (pane.asInFile) paintFileReading(painter, *pane.asInFile, pane.boxStyle, pick.box, toView, frame);
        paintBoxes(painter, *pane.boxes, pane.boxStyle, toView, frame);
        paintPickedBox(painter, *pane.boxes, pick.box, toView);
    } else if (pane.picture) {
        if (pane.taps) paintTapArrows(painter, *pane.picture, *pane.taps, toView, frame);
        if (pane.legend.empty()) paintValues(painter, *pane.picture, toView, frame);
        if (pane.seed) paintSeed(painter, *pane.seed, toView, frame);
        if (pick.pixel) paintPickedPixel(painter, *pick.pixel, toView);
    }
    paintHighlights(painter, pane.highlights, toView, frame);
    if (pane.wipe) {
        const double x = std::round(frame.left() + frame.width() * pane.wipe->at);
        painter.setClipRect(QRectF(QPointF(x, frame.top()), frame.bottomRight()), Qt::IntersectClip);
        paintContents(painter, *pane.wipe->other, window, frame, pick);
        painter.fillRect(QRectF(x, frame.top(), 3, frame.height()), Qt::black);
        painter.fillRect(QRectF(x, frame.top(), 2, frame.height()), Qt::white);
    }
    painter.restore();
}

QRectF croppedExtent(const Pane& pane, const QRectF& crop) {
    return pane.sharesCamera ? mapping({0, 0, 1, 1}, pane.extent()).mapRect(crop) : pane.extent();
}

QImage thumbnailOf(const Pane& pane, QSize size, const QRectF& crop) {
    if (!pane.isDrawn()) return {};
    const QRectF window = croppedExtent(pane, crop);
    const QSizeF fitted = window.size().scaled(size * 2, Qt::KeepAspectRatio);
    QImage image(fitted.toSize().expandedTo({2, 2}), QImage::Format_RGB32);
    QPainter painter(&image);
    paintContents(painter, pane, window, image.rect());
    painter.end();
    image.setDevicePixelRatio(2);
    return image;
}

std::optional<QPoint> correspondingPixel(const Pane& from, QPoint pixel, const Pane& to) {
    if (&from == &to) return pixel;
    if (!from.picture || !to.picture || !from.sharesCamera || !to.sharesCamera) return std::nullopt;
    const QPointF point = mapping(from.extent(), to.extent()).map(QPointF(pixel) + QPointF(0.5, 0.5));
    return QPoint(static_cast<int>(point.x()), static_cast<int>(point.y()));
}

void paintScene(QPainter& painter, const Scene& scene, const Camera& camera, const Pick& pick,
                const QRectF& area) {
    painter.fillRect(area, theme::now().canvas);
    const std::vector<PaneGeometry> places = layOut(scene, camera, area);
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Pane& pane = scene.panes[i];
        const PaneGeometry& place = places[i];
        paintHeader(painter, pane, place.header);
        if (!pane.isDrawn()) {
            paintMessage(
                painter, pane,
                QRectF(place.header.bottomLeft() + QPointF(0, 4), place.footer.topRight() - QPointF(0, 6)));
            continue;
        }
        Pick here{pick.box};
        if (pick.pixel && scene.subject())
            here.pixel = correspondingPixel(*scene.subject(), *pick.pixel, pane);
        paintContents(painter, pane, place.toView.inverted().mapRect(place.frame), place.frame, here);
        painter.setPen(theme::now().line);
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(place.frame.adjusted(-1, -1, 0, 0));
        paintFooter(painter, pane, place.footer);
    }
}

} // namespace loupe
