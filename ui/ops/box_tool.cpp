#include "ui/ops/box_tool.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <QtMath>
#include <cmath>

#include "engine/edit/box_edits.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/forms/form_parts.h"
#include "ui/views/canvas.h"

namespace loupe {
namespace {

constexpr double handleReach = 6;
constexpr double firstScore = 0.5;
const Qt::Edges allEdges = Qt::LeftEdge | Qt::TopEdge | Qt::RightEdge | Qt::BottomEdge;

/// Returns the offset in the boxes' own numbers, with no more digits than the mouse can tell apart.
QPointF inBoxUnits(const PlacedBoxes& placed, QPointF offset, double pixelsPerPoint) {
    const auto scaled = [&](double value, double scale) {
        const double perUnit = std::pow(10, -std::floor(std::log10(pixelsPerPoint / scale) + 0.5));
        return std::round(value / scale * perUnit) / perUnit;
    };
    return {scaled(offset.x(), placed.toImage.m11()), scaled(offset.y(), placed.toImage.m22())};
}

QRectF rectOf(const BoxRecord& box) {
    return QRectF(QPointF(box.corners[0], box.corners[1]), QPointF(box.corners[2], box.corners[3]))
        .normalized();
}

Corners cornersOf(const QRectF& rect) {
    const QRectF upright = rect.normalized();
    return {upright.left(), upright.top(), upright.right(), upright.bottom()};
}

std::optional<TurnedBox> turnedBoxOf(const PlacedBoxes& placed, Index box) {
    return placed.set.isTurned(box) ? std::optional(TurnedBox::along(placed.set.outlines[box]))
                                    : std::nullopt;
}

QTransform fromFrame(const TurnedBox& frame) {
    return QTransform().translate(frame.x, frame.y).rotate(frame.degrees);
}

QRectF rectInFrame(const TurnedBox& frame) {
    return {-frame.width / 2, -frame.height / 2, frame.width, frame.height};
}

/// The handle stands off the middle of the box's first side. `points` is the size of a point on the screen.
QLineF turningHandle(const QPolygonF& outline, double points) {
    const QPointF side = (outline[0] + outline[1]) / 2, centre = (outline[0] + outline[2]) / 2;
    QLineF stem(side, 2 * side - centre);
    stem.setLength(18 * points);
    return stem;
}

} // namespace

bool showsDecisions(const ToolContext& context) {
    const Scene& scene = *context.presenter.scene();
    return scene.boxes() && scene.boxes()->decisions &&
           context.serves(context.document.experiment().findStep(scene.name));
}

BoxTool::BoxTool(const ToolContext& context)
    : context_(context),
      document_(context.document),
      presenter_(context.presenter),
      canvas_(context.canvas),
      toggle_(makeToggle("Edit boxes", "editBoxes",
                         "Draw, move, resize, rescore and delete boxes. The file is left as it is.")),
      ofPicked_(new QWidget),
      score_(new ValueField(document_, "boxScore")),
      hint_(new ElidedLabel("muted")) {
    hint_->setObjectName("boxHint");
    score_->setSlider(Range{0, 1}, false);
    score_->setFixedWidth(150);
    QPushButton* remove = makeButton("Delete", "deleteBox");
    auto* controls = new QHBoxLayout(ofPicked_);
    controls->setContentsMargins(4, 0, 4, 0);
    controls->addWidget(makeLabel("Score", "muted"));
    controls->addWidget(score_);
    controls->addWidget(remove);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(toggle_);
    row->addWidget(ofPicked_);
    row->addWidget(hint_, 1);

    connect(score_, &ValueField::entered, this, [this](const QString& text) {
        edit("Rescore a box", [&](BoxEditor& editor) {
            bool isNumber = false;
            const double score = text.toDouble(&isNumber);
            if (!isNumber) fail("a score is a number, got \"{}\"", text.toStdString());
            if (!presenter_.pick().box) fail("no box is picked");
            editor.rescore(*presenter_.pick().box, score);
        });
    });
    connect(remove, &QPushButton::clicked, this, &BoxTool::deletePicked);
    connect(toggle_, &QPushButton::toggled, this, &BoxTool::refresh);
    connect(&presenter_, &Presenter::sceneChanged, this, &BoxTool::refresh);
    connect(&presenter_, &Presenter::pickChanged, this, &BoxTool::refresh);
    hide();
}

void BoxTool::refresh() {
    const bool applies = showsDecisions(context_) && showsSubject(document_.view().kind);
    setVisible(applies);
    if (!applies) toggle_->setChecked(false);
    const bool on = toggle_->isChecked();
    canvas_.offerTool(this, on);
    ofPicked_->setVisible(on && pickedBoxes());
    if (pickedBoxes()) score_->showValue(shortNumber(pickedBoxes()->set.boxes[*presenter_.pick().box].score));
    hint_->setLine(!on             ? ""
                   : pickedBoxes() ? pickedBoxes()->set.outlines.empty()
                                         ? "Drag it, or an edge."
                                         : "Drag it, an edge, or the dot to turn it."
                                   : "Drag to draw a box, or click one to change it.");
}

const PlacedBoxes* BoxTool::pickedBoxes() const {
    const Pane* pane = presenter_.scene()->subject();
    return pane && pane->boxes() && pane->boxes()->has(presenter_.pick().box) ? pane->boxes().get() : nullptr;
}

bool BoxTool::edit(const QString& label, const std::function<void(BoxEditor&)>& change) {
    const Refusal refusal = document_.edit(label, [&](Experiment& experiment, const std::string& selected) {
        BoxEditor editor(experiment, selected, document_.runner().known(), document_.view().slice.batch);
        change(editor);
    });
    if (!refusal.isEmpty()) hint_->setLine(capitalised(refusal));
    return refusal.isEmpty();
}

void BoxTool::deletePicked() {
    const std::optional<Index> box = presenter_.pick().box;
    if (box && edit("Delete a box", [&](BoxEditor& editor) { editor.remove(*box); })) presenter_.setPick({});
}

Qt::Edges BoxTool::edgesAt(const Pointer& pointer) const {
    if (!pickedBoxes()) return {};
    QRectF rect = pickedBoxes()->rects[*presenter_.pick().box];
    QPointF point = pointer.point;
    double reach = handleReach * pointer.pixelsPerPoint;
    if (const auto frame = turnedBoxOf(*pickedBoxes(), *presenter_.pick().box)) {
        rect = rectInFrame(*frame);
        point = (fromFrame(*frame) * pickedBoxes()->toImage).inverted().map(point);
        reach /= pickedBoxes()->toImage.m11();
    }
    if (!rect.adjusted(-reach, -reach, reach, reach).contains(point)) return {};
    // The middle of a small box must still move it.
    const double across = std::min(reach, rect.width() / 4), down = std::min(reach, rect.height() / 4);
    Qt::Edges edges;
    edges.setFlag(Qt::LeftEdge, point.x() < rect.left() + across);
    edges.setFlag(Qt::RightEdge, point.x() > rect.right() - across);
    edges.setFlag(Qt::TopEdge, point.y() < rect.top() + down);
    edges.setFlag(Qt::BottomEdge, point.y() > rect.bottom() - down);
    return edges ? edges : allEdges;
}

bool BoxTool::isOnTurningHandle(const Pointer& pointer) const {
    if (!pickedBoxes() || !pickedBoxes()->set.isTurned(*presenter_.pick().box)) return false;
    const QLineF stem =
        turningHandle(pickedBoxes()->outlineOf(*presenter_.pick().box), pointer.pixelsPerPoint);
    return QLineF(stem.p2(), pointer.point).length() <= 1.5 * handleReach * pointer.pixelsPerPoint;
}

void BoxTool::placeInFrame(Index box, const QRectF& rect, const QString& label) {
    edit(label, [&](BoxEditor& editor) {
        if (!frame_) return editor.place(box, cornersOf(rect));
        const QPointF centre = fromFrame(*frame_).map(rect.center());
        editor.placeTurned(
            box, {centre.x(), centre.y(), std::abs(rect.width()), std::abs(rect.height()), frame_->degrees});
    });
}

Qt::CursorShape BoxTool::cursorAt(const Pointer& pointer) const {
    if (isOnTurningHandle(pointer)) return Qt::OpenHandCursor;
    const Qt::Edges edges = edgesAt(pointer);
    if (edges && pickedBoxes()->set.isTurned(*presenter_.pick().box) && edges != allEdges)
        return Qt::PointingHandCursor;
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (edges == allEdges) return Qt::SizeAllCursor;
    if (across && down)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return across ? Qt::SizeHorCursor : down ? Qt::SizeVerCursor : Qt::CrossCursor;
}

void BoxTool::begin(const Pointer& pointer) {
    const PlacedBoxes& placed = *pointer.pane.boxes();
    from_ = pointer.point;
    edges_ = edgesAt(pointer);
    turns_ = isOnTurningHandle(pointer);
    box_ = edges_ || turns_ ? presenter_.pick().box : std::nullopt;
    frame_ = box_ ? turnedBoxOf(*pickedBoxes(), *box_) : std::nullopt;
    if (box_) {
        start_ = frame_ ? rectInFrame(*frame_) : rectOf(pickedBoxes()->set.boxes[*box_]);
    } else {
        start_ = {inBoxUnits(placed, from_ - placed.toImage.map(QPointF()), pointer.pixelsPerPoint),
                  QSizeF(0, 0)};
        edges_ = Qt::RightEdge | Qt::BottomEdge;
    }
    document_.beginDrag(this);
}

void BoxTool::drag(const Pointer& pointer) {
    if (turns_) {
        const QPointF arm =
            pointer.pane.boxes()->toImage.inverted().map(pointer.point) - QPointF(frame_->x, frame_->y);
        frame_->degrees = std::round(qRadiansToDegrees(std::atan2(arm.x(), -arm.y())));
        return placeInFrame(*box_, start_, "Turn a box");
    }
    QPointF by = inBoxUnits(*pointer.pane.boxes(), pointer.point - from_, pointer.pixelsPerPoint);
    if (frame_) by = QTransform().rotate(-frame_->degrees).map(by);
    const auto moved = [&](Qt::Edge edge, double distance) { return edges_.testFlag(edge) ? distance : 0; };
    const QRectF rect = start_.adjusted(moved(Qt::LeftEdge, by.x()), moved(Qt::TopEdge, by.y()),
                                        moved(Qt::RightEdge, by.x()), moved(Qt::BottomEdge, by.y()));
    if (box_) return placeInFrame(*box_, rect, "Change a box");
    // It takes the class of what it is drawn on, since it is most likely meant to compete with that.
    const PlacedBoxes& placed = *pointer.pane.boxes();
    const std::vector<Index> beneath = placed.boxesAt(from_, handleReach * pointer.pixelsPerPoint);
    const Index model = !beneath.empty()                    ? beneath.front()
                        : placed.has(presenter_.pick().box) ? *presenter_.pick().box
                                                            : 0;
    const Index classId = placed.has(model) ? placed.set.boxes[model].classId : 0;
    if (edit("Draw a box",
             [&](BoxEditor& editor) { box_ = editor.add(cornersOf(rect), firstScore, classId); }))
        presenter_.setPendingPick({box_});
}

bool BoxTool::takesKey(int key) const {
    return key == Qt::Key_Delete || (pickedBoxes() && key >= Qt::Key_Left && key <= Qt::Key_Down);
}

void BoxTool::pressKey(int key) {
    if (!pickedBoxes()) return;
    if (key == Qt::Key_Delete) return deletePicked();
    const QPointF pixel((key == Qt::Key_Right) - (key == Qt::Key_Left),
                        (key == Qt::Key_Down) - (key == Qt::Key_Up));
    const Index box = *presenter_.pick().box;
    const QPointF by = inBoxUnits(*pickedBoxes(), pixel, 0.1);
    frame_ = turnedBoxOf(*pickedBoxes(), box);
    placeInFrame(box,
                 frame_ ? rectInFrame(*frame_).translated(QTransform().rotate(-frame_->degrees).map(by))
                        : rectOf(pickedBoxes()->set.boxes[box]).translated(by),
                 "Move a box");
}

void BoxTool::paint(QPainter& painter, const Pane& pane, const QTransform& toView) const {
    if (!pane.boxes()->has(presenter_.pick().box)) return;
    const QPolygonF outline = toView.map(pane.boxes()->outlineOf(*presenter_.pick().box));
    painter.setPen(Qt::black);
    painter.setBrush(Qt::white);
    for (const QPointF corner : outline) painter.drawRect(QRectF(corner - QPointF(3.5, 3.5), QSizeF(7, 7)));
    if (!pane.boxes()->set.isTurned(*presenter_.pick().box)) return;
    const QLineF stem = turningHandle(outline, 1);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.drawEllipse(stem.p2(), 5, 5);
    painter.setPen(Qt::white);
    painter.drawLine(stem);
}

} // namespace loupe
