// This file holds what the mouse and the keys do on the canvas.
#include <QMouseEvent>
#include <cmath>

#include "ui/layers/legend_layers.h"
#include "ui/layers/wipe_layer.h"
#include "ui/render/colour_bar.h"
#include "ui/views/canvas.h"

namespace loupe {
namespace {

constexpr double clickReach = 3;

} // namespace

std::optional<Canvas::Handle> Canvas::handleAt(QPointF position) const {
    const std::vector<PaneGeometry> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!scene_->panes[i].find<ColourBarLayer>()) continue;
        const Picture& picture = *scene_->panes[i].picture();
        const ColourBar bar(picture, all[i].footer);
        if (picture.tensor.dtype() == DType::Bool || !bar.area.adjusted(-6, 0, 6, 4).contains(position))
            continue;
        return Handle{i, bar.valueAt(position.x()) > picture.scale.lowest / 2 + picture.scale.highest / 2};
    }
    return std::nullopt;
}

void Canvas::dragHandle(QPointF position) {
    if (handle_->pane >= scene_->panes.size() || !scene_->panes[handle_->pane].find<ColourBarLayer>()) return;
    const Pane& pane = scene_->panes[handle_->pane];
    const double value = ColourBar(*pane.picture(), places()[handle_->pane].footer).valueAt(position.x());
    const double lowest = handle_->isHigh ? pane.picture()->scale.lowest : value;
    const double highest = handle_->isHigh ? value : pane.picture()->scale.highest;
    if (lowest < highest) emit rangeDragged(pane.find<ColourBarLayer>()->rangeKey, lowest, highest);
}

const LegendSwitch* Canvas::switchAt(QPointF position) const {
    const auto found = std::ranges::find_if(
        switches_, [&](const LegendSwitch& each) { return each.area.contains(position); });
    return found == switches_.end() ? nullptr : &*found;
}

bool Canvas::isOnWipe(QPointF position) const {
    const auto spot = spotAt(position);
    const auto* wipe = spot ? spot->pane->find<WipeLayer>() : nullptr;
    return wipe &&
           std::abs(spot->place.frame.left() + spot->place.frame.width() * wipe->at - position.x()) < 8;
}

void Canvas::setFlipped(bool flipped) {
    if (std::exchange(flipped_, flipped) != flipped) update();
}

void Canvas::pickAt(QPointF position) {
    const auto spot = spotAt(position);
    if (!spot) return emit picked({});
    Pick pick =
        spot->pane->pickAt(spot->point, clickReach / spot->place.toView.m11(), pick_).value_or(Pick{});
    if (pick.pixel) {
        pick.pixel = correspondingPixel(*spot->pane, spot->pixel(), *scene_->subject());
        if (!pick.pixel && scene_->subject()->picture())
            return emit paneChosen(spot->pane->source, spot->pixel());
    }
    emit picked(pick);
}

void Canvas::movePick(QPoint direction) {
    const Pane* pane = scene_->subject();
    if (const auto pick = pane ? pane->pickBeside(pick_, direction, camera_.centre) : std::nullopt)
        emit picked(*pick);
}

bool Canvas::event(QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride || !tool_ ||
        !tool_->takesKey(static_cast<QKeyEvent*>(event)->key()))
        return QWidget::event(event);
    event->accept();
    return true;
}

void Canvas::wheelEvent(QWheelEvent* event) {
    zoomAbout(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::RightButton) return;
    if (const LegendSwitch* entry = switchAt(event->position())) return emit legendClicked(entry->filter);
    handle_ = handleAt(event->position());
    if (handle_) return dragHandle(event->position());
    wiping_ = isOnWipe(event->position());
    if (wiping_) return;
    dragFrom_ = event->position();
    dragging_ = false;
    const auto spot = spotAt(*dragFrom_);
    if (tool_ && spot && tool_->worksOn(*spot->pane) && event->button() == Qt::LeftButton) {
        toolSpot_ = spot;
        toolScene_ = scene_;
    }
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    cursor_ = event->position();
    if (handle_) return dragHandle(*cursor_);
    if (wiping_ && !scene_->panes.empty()) {
        const QRectF frame = places().front().frame;
        return emit wipeDragged(std::clamp((cursor_->x() - frame.left()) / frame.width(), 0.0, 1.0));
    }
    const bool drags = dragFrom_ && (dragging_ || (*cursor_ - *dragFrom_).manhattanLength() > 4);
    if (!dragFrom_) {
        const auto spot = tool_ ? spotAt(*cursor_) : std::nullopt;
        setCursor(spot && tool_->worksOn(*spot->pane)        ? tool_->cursorAt(spot->pointer())
                  : handleAt(*cursor_) || isOnWipe(*cursor_) ? Qt::SizeHorCursor
                  : switchAt(*cursor_)                       ? Qt::PointingHandCursor
                                                             : Qt::ArrowCursor);
    } else if (drags && toolSpot_) {
        if (!std::exchange(dragging_, true)) tool_->begin(toolSpot_->pointer());
        toolSpot_->point = toolSpot_->place.toView.inverted().map(*cursor_);
        tool_->drag(toolSpot_->pointer());
    } else if (drags) {
        dragging_ = true;
        setCursor(Qt::ClosedHandCursor);
        if (const auto anchor = anchorAt(*dragFrom_)) {
            hold(*anchor, anchor->place.toView.map(anchor->point) + *cursor_ - *dragFrom_, camera_.zoom);
        }
        dragFrom_ = cursor_;
    }
    updateReadout();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const bool clicked = dragFrom_ && !dragging_ && event->button() == Qt::LeftButton;
    if (toolSpot_ && dragging_) tool_->end();
    if (clicked && !(toolSpot_ && tool_->click(toolSpot_->pointer()))) pickAt(event->position());
    toolSpot_.reset();
    toolScene_.reset();
    dragging_ = false;
    dragFrom_.reset();
    handle_.reset();
    wiping_ = false;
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
    } else if (tool_ && tool_->takesKey(key)) {
        tool_->pressKey(key);
    } else if (!move.isNull()) {
        movePick(move);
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
