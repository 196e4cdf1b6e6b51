#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/scene/op_panels.h"

class QComboBox;
class QLabel;

class QSlider;

namespace loupe {

/// Steps or plays through the rounds of an nms step, and filters its boxes. Shows itself in the Why view.
class RoundBar : public QWidget {
public:
    explicit RoundBar(const ToolContext& context);

private:
    void showScene();
    void apply();
    void setPlaying(bool playing);

    const ToolContext context_;
    Document& document_;
    Presenter& presenter_;
    QAction* play_;
    QSlider* rounds_;
    QLabel* label_;
    QComboBox* fates_;
    QComboBox* classes_;
    QComboBox* scores_;
    QTimer timer_;
};

} // namespace loupe
