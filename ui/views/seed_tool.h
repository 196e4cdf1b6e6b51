#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/layers/mark_layers.h"
#include "ui/views/canvas_tool.h"

class QComboBox;
class QPushButton;
class QSpinBox;

namespace loupe {

class Canvas;
class ElidedLabel;

/// Chooses the seed in the Gradient view: ones, one pixel, a painted region or a tensor. A seed belongs to a
/// gradient step, so the first choice adds one.
class SeedTool : public QWidget, public CanvasTool {
public:
    SeedTool(Document& document, Presenter& presenter, Canvas& canvas);

    bool worksOn(const Pane& pane) const override { return pane.find<SeedLayer>() != nullptr; }
    void begin(const Pointer& pointer) override;
    void drag(const Pointer& pointer) override;
    void end() override { document_.endDrag(); }
    bool click(const Pointer& pointer) override;

private:
    void refresh();
    void choose();
    void addSteps();
    /// Changes the selected gradient step, which is added if need be.
    void changeSeed(const std::function<void(Step&)>& change);

    Document& document_;
    Presenter& presenter_;
    Canvas& canvas_;
    QComboBox* kinds_;
    QSpinBox* brush_;
    QPushButton* clear_;
    QPushButton* add_;
    ElidedLabel* refusal_;
    bool paints_ = false;
    QPointF last_;
};

} // namespace loupe
