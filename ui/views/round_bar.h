#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/document/presenter.h"

class QComboBox;
class QLabel;
class QPushButton;
class QSlider;

namespace loupe {

/// Steps or plays through the rounds of an nms step, and filters its boxes. Shows itself in the Why view.
class RoundBar : public QWidget {
public:
    RoundBar(Document& document, Presenter& presenter);

private:
    void showScene();
    void apply();
    void setPlaying(bool playing);

    Document& document_;
    Presenter& presenter_;
    QPushButton* play_;
    QSlider* rounds_;
    QLabel* label_;
    QComboBox* fates_;
    QComboBox* classes_;
    QComboBox* scores_;
    QTimer timer_;
};

} // namespace loupe
