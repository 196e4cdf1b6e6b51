#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/scene/op_panels.h"
#include "ui/views/canvas_tool.h"

class QPushButton;

namespace loupe {

class BoxEditor;
class Canvas;
class ElidedLabel;
class ValueField;

/// Returns whether the scene shows what a step of the tool's op decided about its boxes.
bool showsDecisions(const ToolContext& context);

/// Draws, moves, resizes, turns, rescores and deletes the boxes of the selected nms step, once switched on.
class BoxTool : public QWidget, public CanvasTool {
public:
    explicit BoxTool(const ToolContext& context);

    bool worksOn(const Pane& pane) const override { return pane.boxes() != nullptr; }
    void begin(const Pointer& pointer) override;
    void drag(const Pointer& pointer) override;
    void end() override { document_.endDrag(); }
    Qt::CursorShape cursorAt(const Pointer& pointer) const override;
    bool takesKey(int key) const override;
    void pressKey(int key) override;
    void paint(QPainter& painter, const Pane& pane, const QTransform& toView) const override;

private:
    /// Returns the boxes in view if one of them is picked, or else null.
    const PlacedBoxes* pickedBoxes() const;
    /// Returns the sides of the picked box that a drag from here would move: all for its inside, none for
    /// outside.
    Qt::Edges edgesAt(const Pointer& pointer) const;
    bool isOnTurningHandle(const Pointer& pointer) const;
    /// Places a box whose rectangle is given in the frame that is turned with it.
    void placeInFrame(Index box, const QRectF& rect, const QString& label);
    bool edit(const QString& label, const std::function<void(BoxEditor&)>& change);
    void deletePicked();
    void refresh();

    const ToolContext context_;
    Document& document_;
    Presenter& presenter_;
    Canvas& canvas_;
    QPushButton* toggle_;
    QWidget* ofPicked_;
    ValueField* score_;
    ElidedLabel* hint_;

    /// A drag keeps where it began and the box as it was then. A new box has no index until it is added.
    QPointF from_;
    QRectF start_;
    Qt::Edges edges_;
    /// A turned box is dragged in a frame of its own, whose origin is its centre as the drag began.
    std::optional<TurnedBox> frame_;
    bool turns_ = false;
    std::optional<Index> box_;
};

} // namespace loupe
