#pragma once

#include <QWidget>

#include "ui/document/presenter.h"

class QLabel;

namespace loupe {

/// Tells what happened to the picked box, or what the picked pixel holds, with a close-up.
class WhyPanel : public QWidget {
public:
    explicit WhyPanel(Presenter& presenter);

private:
    class Crop;

    void refresh();
    void tellBox(const BoxLayer& layer, const Pick& pick);
    void tellPixel(const Scene& scene, QPoint pixel);

    Presenter& presenter_;
    QLabel* heading_;
    QLabel* verdict_;
    QLabel* reason_;
    Crop* crop_;
    QLabel* related_;
};

} // namespace loupe
