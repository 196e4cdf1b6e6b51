#include "ui/views/box_tool.h"

#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <cmath>

#include "engine/edit/box_edits.h"
#include "ui/panels/form_parts.h"
#include "ui/text.h"
#include "ui/views/canvas.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

constexpr double handleReach = 6;
constexpr double firstScore = 0.5;
const Qt::Edges allEdges = Qt::LeftEdge | Qt::TopEdge | Qt::RightEdge | Qt::BottomEdge;

/// In the boxes' own numbers, with no more digits than the mouse can tell apart.
QPointF inBoxUnits(const BoxLayer& layer, QPointF offset, double grain) {
    const auto scaled = [&](double value, double scale) {
        const double perUnit = std::pow(10, -std::floor(std::log10(grain / scale) + 0.5));
        return std::round(value / scale * perUnit) / perUnit;
    };
    return {scaled(offset.x(), layer.toImage.m11()), scaled(offset.y(), layer.toImage.m22())};
}

QRectF rectOf(const BoxRecord& box) {
    return QRectF(QPointF(box.corners[0], box.corners[1]), QPointF(box.corners[2], box.corners[3]))
        .normalized();
}

Corners cornersOf(const QRectF& rect) {
    const QRectF upright = rect.normalized();
    return {upright.left(), upright.top(), upright.right(), upright.bottom()};
}

} // namespace

BoxTool::BoxTool(Document& document, Presenter& presenter, Canvas& canvas)
    : document_(document),
      presenter_(presenter),
      canvas_(canvas),
      toggle_(makeToggle("Edit boxes", "editBoxes",
                         "Draw, move, resize, rescore and delete boxes. The file is left as it is.")),
      ofPicked_(new QWidget),
      score_(new ValueField(document, "boxScore")),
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
            editor.rescore(presenter_.pick().box, score);
        });
    });
    connect(remove, &QPushButton::clicked, this, &BoxTool::deletePicked);
    connect(toggle_, &QPushButton::toggled, this, &BoxTool::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &BoxTool::refresh);
    connect(&presenter, &Presenter::pickChanged, this, &BoxTool::refresh);
    hide();
}

void BoxTool::refresh() {
    const Pane* pane = presenter_.scene()->subject();
    const bool applies = pane && pane->boxes && pane->boxes->set.rules && showsSubject(document_.view().kind);
    setVisible(applies);
    if (!applies) toggle_->setChecked(false);
    const bool on = toggle_->isChecked();
    canvas_.offerTool(this, on);
    ofPicked_->setVisible(on && pickedLayer());
    if (pickedLayer()) score_->showValue(shortNumber(pickedLayer()->set.boxes[presenter_.pick().box].score));
    hint_->setLine(!on             ? ""
                   : pickedLayer() ? "Drag it, or an edge."
                                   : "Drag to draw a box, or click one to change it.");
}

const BoxLayer* BoxTool::pickedLayer() const {
    const Pane* pane = presenter_.scene()->subject();
    return pane && pane->boxes && pane->boxes->has(presenter_.pick().box) ? pane->boxes.get() : nullptr;
}

bool BoxTool::edit(const QString& label, const std::function<void(BoxEditor&)>& change) {
    const Refusal refusal = document_.edit(label, [&](Experiment& experiment, const std::string& selected) {
        BoxEditor editor(experiment, selected, document_.runner().known());
        change(editor);
    });
    if (!refusal.isEmpty()) hint_->setLine(capitalised(refusal));
    return refusal.isEmpty();
}

void BoxTool::deletePicked() {
    const Index box = presenter_.pick().box;
    if (edit("Delete a box", [&](BoxEditor& editor) { editor.remove(box); })) presenter_.setPick({});
}

Qt::Edges BoxTool::edgesAt(const Touch& touch) const {
    if (!pickedLayer()) return {};
    const QRectF rect = pickedLayer()->rects[presenter_.pick().box];
    const double reach = handleReach * touch.grain;
    if (!rect.adjusted(-reach, -reach, reach, reach).contains(touch.point)) return {};
    // The middle of a small box must still move it.
    const double across = std::min(reach, rect.width() / 4), down = std::min(reach, rect.height() / 4);
    Qt::Edges edges;
    edges.setFlag(Qt::LeftEdge, touch.point.x() < rect.left() + across);
    edges.setFlag(Qt::RightEdge, touch.point.x() > rect.right() - across);
    edges.setFlag(Qt::TopEdge, touch.point.y() < rect.top() + down);
    edges.setFlag(Qt::BottomEdge, touch.point.y() > rect.bottom() - down);
    return edges ? edges : allEdges;
}

Qt::CursorShape BoxTool::cursorAt(const Touch& touch) const {
    const Qt::Edges edges = edgesAt(touch);
    const bool across = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool down = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (edges == allEdges) return Qt::SizeAllCursor;
    if (across && down)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return across ? Qt::SizeHorCursor : down ? Qt::SizeVerCursor : Qt::CrossCursor;
}

void BoxTool::begin(const Touch& touch) {
    const BoxLayer& layer = *touch.pane.boxes;
    from_ = touch.point;
    edges_ = edgesAt(touch);
    box_ = edges_ ? presenter_.pick().box : -1;
    if (edges_) {
        start_ = rectOf(pickedLayer()->set.boxes[box_]);
    } else {
        start_ = {inBoxUnits(layer, from_ - layer.toImage.map(QPointF()), touch.grain), QSizeF(0, 0)};
        edges_ = Qt::RightEdge | Qt::BottomEdge;
    }
    document_.beginDrag(this);
}

void BoxTool::drag(const Touch& touch) {
    const QPointF by = inBoxUnits(*touch.pane.boxes, touch.point - from_, touch.grain);
    const auto moved = [&](Qt::Edge edge, double distance) { return edges_.testFlag(edge) ? distance : 0; };
    const Corners corners =
        cornersOf(start_.adjusted(moved(Qt::LeftEdge, by.x()), moved(Qt::TopEdge, by.y()),
                                  moved(Qt::RightEdge, by.x()), moved(Qt::BottomEdge, by.y())));
    if (box_ >= 0) return void(edit("Change a box", [&](BoxEditor& editor) { editor.place(box_, corners); }));
    // It takes the class of what it is drawn on, since it is most likely meant to compete with that.
    const BoxLayer& layer = *touch.pane.boxes;
    const std::vector<Index> beneath = layer.boxesAt(from_, handleReach * touch.grain);
    const Index model = !beneath.empty()                   ? beneath.front()
                        : layer.has(presenter_.pick().box) ? presenter_.pick().box
                                                           : 0;
    const Index classId = layer.has(model) ? layer.set.boxes[model].classId : 0;
    if (edit("Draw a box", [&](BoxEditor& editor) { box_ = editor.add(corners, firstScore, classId); }))
        presenter_.setPickToCome({box_});
}

bool BoxTool::takesKey(int key) const {
    return key == Qt::Key_Delete || (pickedLayer() && key >= Qt::Key_Left && key <= Qt::Key_Down);
}

void BoxTool::pressKey(int key) {
    if (!pickedLayer()) return;
    if (key == Qt::Key_Delete) return deletePicked();
    const QPointF pixel((key == Qt::Key_Right) - (key == Qt::Key_Left),
                        (key == Qt::Key_Down) - (key == Qt::Key_Up));
    const Index box = presenter_.pick().box;
    const QRectF rect =
        rectOf(pickedLayer()->set.boxes[box]).translated(inBoxUnits(*pickedLayer(), pixel, 0.1));
    edit("Move a box", [&](BoxEditor& editor) { editor.place(box, cornersOf(rect)); });
}

void BoxTool::paint(QPainter& painter, const Pane& pane, const QTransform& toView) const {
    if (!pane.boxes->has(presenter_.pick().box)) return;
    const QRectF rect = toView.mapRect(pane.boxes->rects[presenter_.pick().box]);
    painter.setPen(Qt::black);
    painter.setBrush(Qt::white);
    for (const QPointF corner : {rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()})
        painter.drawRect(QRectF(corner - QPointF(3.5, 3.5), QSizeF(7, 7)));
}

} // namespace loupe
