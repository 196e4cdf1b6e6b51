#pragma once

#include <QWidget>

#include "ui/document/explainer.h"

class QLabel;
class QPushButton;
class QTabBar;

namespace loupe {

class Crop;
class Diagram;
class ThresholdPlot;

/// Tells why the picked box or pixel is what it is, in words and pictures, with links to what it came from.
class WhyPanel : public QWidget {
public:
    WhyPanel(Document& document, Presenter& presenter, Explainer& explainer);

protected:
    void changeEvent(QEvent* event) override;

private:
    std::vector<QWidget*> parts() const;
    void refresh();
    void tellNothing();
    void tellBox(const BoxLayer& layer, const Pick& pick);
    void tellPixel(const Scene& scene, QPoint pixel);
    void showLinks(const Explanation& explanation);
    void showTurn(const SuppressionFacts& facts);
    void applyTurn();
    const SuppressionFacts* suppressionFacts() const;

    Document& document_;
    Presenter& presenter_;
    Explainer& explainer_;
    QLabel* heading_;
    QTabBar* channels_;
    QLabel* verdict_;
    QLabel* reason_;
    Diagram* diagram_;
    Crop* crop_;
    QPushButton* turn_;
    QLabel* details_;
    QLabel* links_;
    QLabel* related_;
    ThresholdPlot* plot_;
};

} // namespace loupe
