#include "ui/render/renderer.h"

#include <QPainter>
#include <cmath>
#include <ranges>

#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr double margin = 12;
constexpr double headerHeight = 28;
constexpr double footerHeight = 62;
/// Without a limit, a scalar would fill the window.
constexpr double largestFittedPixel = 120;

double columnWidth(const Scene& scene, double width) {
    const auto count = static_cast<double>(std::max<std::size_t>(scene.panes.size(), 1));
    return std::max((width - margin * (count + 1)) / count, 1.0);
}

double messageHeight(const Pane& pane) {
    const auto* diagram = pane.find<DiagramLayer>();
    return diagram ? diagram->height(Medium::Screen) : 180;
}

double fittingScale(const Pane& pane, QSizeF room) {
    const double scale =
        std::min(room.width() / pane.extent().width(), room.height() / pane.extent().height());
    return pane.picture() ? std::min(scale, largestFittedPixel) : scale;
}

QTransform mapping(const QRectF& from, const QRectF& to) {
    QTransform transform = QTransform::fromTranslate(to.left(), to.top());
    transform.scale(to.width() / from.width(), to.height() / from.height());
    return transform.translate(-from.left(), -from.top());
}

void paintHeader(QPainter& painter, const Pane& pane, const QRectF& room) {
    TextLine(painter, room)
        .add(pane.title, theme::sans(13, QFont::DemiBold), theme::now().text)
        .add(pane.subtitle, theme::sans(), theme::now().muted);
}

void paintFooter(QPainter& painter, const Pane& pane, const QRectF& room,
                 std::vector<LegendSwitch>& switches) {
    const QRectF upper(room.topLeft(), QSizeF(room.width(), 18));
    Footer footer{painter, pane, room, {painter, upper}, {painter, upper.translated(0, 20)}, &switches};
    for (const auto& layer : std::views::reverse(pane.layers)) layer->paintFooter(footer);
    footer.second.add(pane.message, theme::sans(12), theme::now().warning);
}

void paintWithoutPicture(QPainter& painter, const Pane& pane, const QRectF& room) {
    if (const auto* diagram = pane.find<DiagramLayer>()) return diagram->paintDiagram(painter, room);
    painter.fillRect(room, theme::now().panel);
    painter.setFont(theme::sans());
    painter.setPen(pane.failed() ? theme::now().error : theme::now().muted);
    painter.drawText(room.adjusted(20, 8, -20, -8), Qt::AlignCenter | Qt::TextWordWrap, pane.message);
}

} // namespace

QRectF centred(QSizeF size, QPointF centre) {
    return {centre - QPointF(size.width(), size.height()) / 2, size};
}

std::vector<PaneGeometry> layOut(const Scene& scene, const Camera& camera, const QRectF& area) {
    const double below = std::ranges::any_of(scene.panes, &Pane::needsFooter) ? footerHeight : margin;
    const QSizeF room(columnWidth(scene, area.width()), std::max(area.height() - headerHeight - below, 1.0));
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
        // A long title runs on to the edge of its column.
        place.header = {block.left(), block.top() - headerHeight, (width + room.width()) / 2,
                        headerHeight - 4};
        place.footer = {block.left(), block.bottom() + 6, width, footerHeight - 6};
    }
    return places;
}

void paintContents(QPainter& painter, const Pane& pane, const QRectF& window, const QRectF& frame,
                   const Pick& pick) {
    const PaintContext context{painter, pane, pick, window, frame, mapping(window, frame)};
    painter.save();
    painter.setClipRect(frame, painter.hasClipping() ? Qt::IntersectClip : Qt::ReplaceClip);
    painter.fillRect(frame, theme::backdrop);
    for (const auto& layer : pane.layers) layer->paint(context);
    for (const auto& layer : pane.layers) layer->paintOverlay(context);
    for (const auto& layer : pane.layers) layer->paintLabels(context);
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
    if (!from.picture() || !to.picture() || !from.sharesCamera || !to.sharesCamera) return std::nullopt;
    const QPointF point = mapping(from.extent(), to.extent()).map(QPointF(pixel) + QPointF(0.5, 0.5));
    return QPoint(static_cast<int>(point.x()), static_cast<int>(point.y()));
}

std::vector<LegendSwitch> paintScene(QPainter& painter, const Scene& scene, const Camera& camera,
                                     const Pick& pick, const QRectF& area) {
    std::vector<LegendSwitch> switches;
    painter.fillRect(area, theme::now().canvas);
    const std::vector<PaneGeometry> places = layOut(scene, camera, area);
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Pane& pane = scene.panes[i];
        const PaneGeometry& place = places[i];
        paintHeader(painter, pane, place.header);
        if (!pane.isDrawn()) {
            paintWithoutPicture(
                painter, pane,
                QRectF(place.header.bottomLeft() + QPointF(0, 4), place.footer.topRight() - QPointF(0, 6)));
            continue;
        }
        Pick here{.box = pick.box, .answer = pick.answer, .inDataset = pick.inDataset};
        if (pick.pixel && scene.subject())
            here.pixel = correspondingPixel(*scene.subject(), *pick.pixel, pane);
        paintContents(painter, pane, place.toView.inverted().mapRect(place.frame), place.frame, here);
        painter.setPen(theme::now().line);
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(place.frame.adjusted(-1, -1, 0, 0));
        paintFooter(painter, pane, place.footer, switches);
    }
    return switches;
}

} // namespace loupe
