#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/views/canvas_tool.h"

class QPushButton;

namespace loupe {

class BoxEditor;
class Canvas;
class ElidedLabel;
class ValueField;

/// Draws, moves, resizes, rescores and deletes the boxes of the selected nms step, once switched on.
class BoxTool : public QWidget, public CanvasTool {
public:
    BoxTool(Document& document, Presenter& presenter, Canvas& canvas);

    bool worksOn(const Pane& pane) const override { return pane.boxes != nullptr; }
    void begin(const Touch& touch) override;
    void drag(const Touch& touch) override;
    void end() override { document_.endDrag(); }
    Qt::CursorShape cursorAt(const Touch& touch) const override;
    bool takesKey(int key) const override;
    void pressKey(int key) override;
    void paint(QPainter& painter, const Pane& pane, const QTransform& toView) const override;

private:
    /// The layer in view, if the picked box is one of its own.
    const BoxLayer* pickedLayer() const;
    /// The sides of the picked box that a drag from here would move: all for its inside, none for outside.
    Qt::Edges edgesAt(const Touch& touch) const;
    bool edit(const QString& label, const std::function<void(BoxEditor&)>& change);
    void deletePicked();
    void refresh();

    Document& document_;
    Presenter& presenter_;
    Canvas& canvas_;
    QPushButton* toggle_;
    QWidget* ofPicked_;
    ValueField* score_;
    ElidedLabel* hint_;

    /// The drag: where it began, the box as it was then, and its index, which is -1 until a new one is added.
    QPointF from_;
    QRectF start_;
    Qt::Edges edges_;
    Index box_ = -1;
};

} // namespace loupe
