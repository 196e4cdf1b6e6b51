#include "ui/views/canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/render/colour_bar.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr double largestPixel = 160;
constexpr double clickReach = 3;

QRectF subjectExtent(const Scene& scene) {
    return scene.panes.empty() ? QRectF() : scene.panes.front().extent();
}

} // namespace

QPoint Canvas::Spot::pixel() const {
    return {static_cast<int>(std::floor(point.x())), static_cast<int>(std::floor(point.y()))};
}

Canvas::Canvas() {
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
    if (scene->name != scene_->name && subjectExtent(*scene) != subjectExtent(*scene_)) camera_ = {};
    scene_ = std::move(scene);
    updateReadout();
    update();
}

void Canvas::setPick(Pick pick) {
    pick_ = std::move(pick);
    update();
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
    if (const auto anchor = anchorAt({-1, -1}))
        zoomBy(1 / (anchor->place.toView.m11() * devicePixelRatioF()));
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

std::optional<Canvas::Spot> Canvas::anchorAt(QPointF position) const {
    if (const auto spot = spotAt(position); spot && spot->pane->sharesCamera) return spot;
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
    const auto anchor = anchorAt(position.value_or(QPointF(-1, -1)));
    if (!anchor) return;
    const double fitted = anchor->place.toView.m11() / camera_.zoom;
    const double least = std::min(1.0, 1 / (fitted * devicePixelRatioF()));
    const double most = anchor->pane->picture ? std::max(1.0, largestPixel / fitted) : 1000;
    hold(*anchor, anchor->place.toView.map(anchor->point), std::clamp(camera_.zoom * factor, least, most));
}

std::optional<Canvas::Handle> Canvas::handleAt(QPointF position) const {
    const std::vector<PaneGeometry> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!scene_->panes[i].hasColourBar()) continue;
        const Picture& picture = *scene_->panes[i].picture;
        const ColourBar bar(picture, all[i].footer);
        if (picture.tensor.dtype() == DType::Bool || !bar.area.adjusted(-6, 0, 6, 4).contains(position))
            continue;
        return Handle{i, bar.valueAt(position.x()) > picture.scale.lowest / 2 + picture.scale.highest / 2};
    }
    return std::nullopt;
}

void Canvas::dragHandle(QPointF position) {
    if (handle_->pane >= scene_->panes.size() || !scene_->panes[handle_->pane].hasColourBar()) return;
    const Pane& pane = scene_->panes[handle_->pane];
    const double value = ColourBar(*pane.picture, places()[handle_->pane].footer).valueAt(position.x());
    const double lowest = handle_->isHigh ? pane.picture->scale.lowest : value;
    const double highest = handle_->isHigh ? value : pane.picture->scale.highest;
    if (lowest < highest) emit rangeDragged(pane.source, lowest, highest);
}

void Canvas::setFlipped(bool flipped) {
    if (std::exchange(flipped_, flipped) != flipped) update();
}

void Canvas::pickAt(QPointF position) {
    Pick pick;
    const auto spot = spotAt(position);
    if (spot && spot->pane->boxes) {
        pick.boxesThere = spot->pane->boxes->boxesAt(spot->point, clickReach / spot->place.toView.m11());
        // Another click in the same place goes one box deeper.
        auto next = pick.boxesThere.begin();
        if (pick.boxesThere == pick_.boxesThere) {
            next = std::ranges::find(pick.boxesThere, pick_.box);
            if (next == pick.boxesThere.end() || ++next == pick.boxesThere.end())
                next = pick.boxesThere.begin();
        }
        if (!pick.boxesThere.empty()) pick.box = *next;
    } else if (spot && spot->pane->picture->plane.contains(spot->pixel())) {
        pick.pixel = correspondingPixel(*spot->pane, spot->pixel(), *scene_->subject());
    }
    emit picked(pick);
}

void Canvas::updateReadout() {
    const auto spot = cursor_ ? spotAt(*cursor_) : std::nullopt;
    if (!spot) return emit readoutChanged({});
    QString readout = QString("x %1  y %2").arg(shortNumber(spot->point.x()), shortNumber(spot->point.y()));
    if (spot->pane->picture) readout = QString("x %1  y %2").arg(spot->pixel().x()).arg(spot->pixel().y());
    for (const Pane& pane : scene_->panes) {
        const auto pixel = correspondingPixel(*spot->pane, spot->pixel(), pane);
        const bool backdrop = pane.boxes || pane.marks;
        if (!pixel || !pane.picture || (backdrop && &pane != spot->pane)) continue;
        const QStringList values = pane.picture->valuesAt(*pixel);
        if (!values.isEmpty())
            readout += "  ·  " + (backdrop ? "image" : pane.title) + " = " + values.join(", ");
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
    paintScene(painter, shown, camera_, pick_, rect());
    if (staleMark_.isEmpty()) return;
    painter.fillRect(rect(), theme::faded(theme::canvas, 0.45));
    painter.setFont(theme::sans(13, QFont::Medium));
    QRect pill(0, 0, painter.fontMetrics().horizontalAdvance(staleMark_) + 28, 30);
    pill.moveCenter(rect().center());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme::warning);
    painter.setBrush(theme::panel);
    painter.drawRoundedRect(pill, 15, 15);
    painter.drawText(pill, Qt::AlignCenter, staleMark_);
}

void Canvas::wheelEvent(QWheelEvent* event) {
    zoomAbout(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::RightButton) return;
    handle_ = handleAt(event->position());
    if (handle_) return dragHandle(event->position());
    dragFrom_ = event->position();
    panning_ = false;
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    cursor_ = event->position();
    if (handle_) return dragHandle(*cursor_);
    if (!dragFrom_) setCursor(handleAt(*cursor_) ? Qt::SizeHorCursor : Qt::ArrowCursor);
    if (dragFrom_ && (panning_ || (*cursor_ - *dragFrom_).manhattanLength() > 4)) {
        panning_ = true;
        setCursor(Qt::ClosedHandCursor);
        if (const auto anchor = anchorAt(*dragFrom_)) {
            hold(*anchor, anchor->place.toView.map(anchor->point) + *cursor_ - *dragFrom_, camera_.zoom);
        }
        dragFrom_ = cursor_;
    }
    updateReadout();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (dragFrom_ && !panning_ && event->button() == Qt::LeftButton) pickAt(event->position());
    dragFrom_.reset();
    handle_.reset();
    unsetCursor();
}

void Canvas::leaveEvent(QEvent*) {
    cursor_.reset();
    updateReadout();
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const QPoint move((key == Qt::Key_Right) - (key == Qt::Key_Left),
                      (key == Qt::Key_Down) - (key == Qt::Key_Up));
    if (key == Qt::Key_Shift) {
        setFlipped(true);
    } else if (key == Qt::Key_Escape) {
        emit picked({});
    } else if (pick_.pixel && !move.isNull()) {
        if (scene_->subject()->picture->plane.contains(*pick_.pixel + move))
            emit picked({.pixel = *pick_.pixel + move});
    } else {
        QWidget::keyPressEvent(event);
    }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Shift) setFlipped(false);
}

void Canvas::focusOutEvent(QFocusEvent*) {
    setFlipped(false);
}

} // namespace loupe
