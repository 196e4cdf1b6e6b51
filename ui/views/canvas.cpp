#include "ui/views/canvas.h"

#include <QPainter>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/render/tiles.h"

namespace loupe {
namespace {

constexpr double largestZoomedPixel = 160;

QRectF subjectExtent(const Scene& scene) {
    return scene.panes.empty() ? QRectF() : scene.panes.front().extent();
}

} // namespace

QPoint Canvas::Spot::pixel() const {
    return {static_cast<int>(std::floor(point.x())), static_cast<int>(std::floor(point.y()))};
}

Canvas::Canvas(Session& session) : tileWork_(session) {
    setObjectName("canvas");
    setAccessibleName("Picture");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(320, 220);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void Canvas::setScene(std::shared_ptr<const Scene> scene) {
    // The zoom carries over between steps that show the same place.
    if (scene->name != scene_->name && scene->name != cameraFor_ &&
        (cameraFor_.empty() || !scene->panes.empty()) && subjectExtent(*scene) != subjectExtent(*scene_))
        camera_ = {};
    if (!scene->panes.empty()) cameraFor_.clear();
    scene_ = std::move(scene);
    updateReadout();
    update();
}

void Canvas::setPick(Pick pick) {
    if ((pick.box != pick_.box || pick.pixel != pick_.pixel) && !dragging_) bringIntoView(pick);
    pick_ = std::move(pick);
    update();
}

void Canvas::bringIntoView(const Pick& pick) {
    const Pane* pane = scene_->subject();
    const std::optional<QRectF> area = pane && pane->sharesCamera ? pane->areaOf(pick) : std::nullopt;
    if (!area) return;
    const QRectF& target = *area;
    const PaneGeometry place = places()[scene_->subjectPane];
    if (!place.frame.intersects(place.toView.mapRect(target).adjusted(-1, -1, 1, 1)))
        hold({pane, place, target.center()}, place.frame.center(), camera_.zoom);
}

void Canvas::offerTool(CanvasTool* tool, bool on) {
    if (on == (tool_ == tool)) return;
    if (toolSpot_ && dragging_) tool_->end();
    toolSpot_.reset();
    tool_ = on ? tool : nullptr;
    update();
}

void Canvas::setCamera(const Camera& camera, const std::string& forScene) {
    camera_ = camera;
    cameraFor_ = forScene;
    update();
}

QRectF Canvas::crop() const {
    const auto anchor = anchorAt();
    if (!anchor) return {0, 0, 1, 1};
    const QRectF whole = anchor->pane->extent();
    const QRectF part =
        anchor->place.toView.inverted().mapRect(anchor->place.frame).translated(-whole.topLeft());
    return QTransform::fromScale(1 / whole.width(), 1 / whole.height()).mapRect(part) & QRectF(0, 0, 1, 1);
}

void Canvas::setStaleMark(const QString& label) {
    if (label == staleMark_) return;
    staleMark_ = label;
    update();
}

void Canvas::fit() {
    camera_ = {};
    update();
}

void Canvas::showActualSize() {
    if (const auto anchor = anchorAt()) zoomBy(1 / (anchor->place.toView.m11() * devicePixelRatioF()));
}

void Canvas::zoomBy(double factor) {
    zoomAbout(std::nullopt, factor);
}

std::optional<Canvas::Spot> Canvas::spotAt(QPointF position) const {
    const std::vector<PaneGeometry> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!scene_->panes[i].isDrawn() || !all[i].frame.contains(position)) continue;
        return Spot{&scene_->panes[i], all[i], all[i].toView.inverted().map(position)};
    }
    return std::nullopt;
}

std::optional<Canvas::Spot> Canvas::anchorAt(std::optional<QPointF> position) const {
    if (const auto spot = position ? spotAt(*position) : std::nullopt; spot && spot->pane->sharesCamera)
        return spot;
    for (const PaneGeometry& place : places()) {
        if (const auto spot = spotAt(place.frame.center()); spot && spot->pane->sharesCamera) return spot;
    }
    return std::nullopt;
}

void Canvas::hold(const Spot& anchor, QPointF position, double zoom) {
    const double scale = anchor.place.toView.m11() * zoom / camera_.zoom;
    const QRectF extent = anchor.pane->extent();
    const QPointF centre = anchor.point - (position - anchor.place.frame.center()) / scale - extent.topLeft();
    camera_ = {{std::clamp(centre.x() / extent.width(), 0.0, 1.0),
                std::clamp(centre.y() / extent.height(), 0.0, 1.0)},
               zoom};
    update();
}

void Canvas::zoomAbout(std::optional<QPointF> position, double factor) {
    const auto anchor = anchorAt(position);
    if (!anchor) return;
    const double fitted = anchor->place.toView.m11() / camera_.zoom;
    const double least = std::min(1.0, 1 / (fitted * devicePixelRatioF()));
    const double most = anchor->pane->picture() ? std::max(1.0, largestZoomedPixel / fitted) : 1000;
    hold(*anchor, anchor->place.toView.map(anchor->point), std::clamp(camera_.zoom * factor, least, most));
}

void Canvas::updateReadout() {
    const auto spot = cursor_ ? spotAt(*cursor_) : std::nullopt;
    if (!spot) return emit readoutChanged({});
    QString readout = QString("x %1  y %2").arg(shortNumber(spot->point.x()), shortNumber(spot->point.y()));
    if (spot->pane->picture()) readout = QString("x %1  y %2").arg(spot->pixel().x()).arg(spot->pixel().y());
    for (const Pane& pane : scene_->panes) {
        const auto pixel = correspondingPixel(*spot->pane, spot->pixel(), pane);
        const bool backdrop = pane.hasBackdrop();
        if (!pixel || !pane.picture() || (backdrop && &pane != spot->pane)) continue;
        const QStringList values = pane.picture()->valuesAt(*pixel);
        if (!values.isEmpty())
            readout += "  ·  " +
                       (backdrop ? "image = "
                        : pane.picture()->style.codes && !pane.picture()->style.codes->names.isEmpty()
                            ? ""
                            : pane.title + " = ") +
                       values.join(", ");
    }
    emit readoutChanged(readout);
}

void Canvas::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    Scene shown = *scene_;
    if (flipped_ && shown.panes.size() == 2) {
        std::swap(shown.panes[0], shown.panes[1]);
        shown.subjectPane = 1 - shown.subjectPane;
    }
    switches_ = paintScene(painter, shown, camera_, pick_, rect());
    loadTiles();
    const std::vector<PaneGeometry> all = places();
    for (std::size_t i = 0; tool_ && i < all.size(); ++i) {
        painter.setClipRect(all[i].frame);
        if (tool_->worksOn(shown.panes[i])) tool_->paint(painter, shown.panes[i], all[i].toView);
    }
    painter.setClipping(false);
    if (staleMark_.isEmpty()) return;
    painter.fillRect(rect(), theme::faded(theme::now().canvas, 0.45));
    painter.setFont(theme::sans(13, QFont::Medium));
    QRect pill(0, 0, painter.fontMetrics().horizontalAdvance(staleMark_) + 28, 30);
    pill.moveCenter(rect().center());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme::now().warning);
    painter.setBrush(theme::now().panel);
    painter.drawRoundedRect(pill, 15, 15);
    painter.drawText(pill, Qt::AlignCenter, staleMark_);
}

void Canvas::loadTiles() {
    std::vector<std::shared_ptr<const Picture>> blurred;
    for (const Pane& pane : scene_->panes) {
        for (const auto& layer : pane.layers) {
            const auto picture = layer->picture();
            if (picture && picture->tiles && picture->tiles->hasWanted()) blurred.push_back(picture);
        }
    }
    if (blurred.empty()) return;
    tileWork_.submit(
        [blurred](const std::stop_token& stop) {
            for (const auto& picture : blurred) picture->tiles->makeWanted(*picture, stop);
            return true;
        },
        [this](bool) { update(); });
}

} // namespace loupe
