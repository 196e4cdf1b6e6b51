#pragma once

#include <QWidget>

#include "engine/ops/detections/facts.h"
#include "engine/ops/nms/facts.h"
#include "ui/document/explainer.h"

class QLabel;
class QPushButton;
class QTabBar;

namespace loupe {

class Canvas;
class CloseUpView;
class Diagram;

/// Tells why the picked box or pixel is what it is, in words and pictures, with links to what it came from.
class WhyPanel : public QWidget {
public:
    WhyPanel(Document& document, Presenter& presenter, Explainer& explainer, Canvas& canvas);

protected:
    void changeEvent(QEvent* event) override;

private:
    std::vector<QWidget*> parts() const;
    void refresh();
    void showHint();
    void showRemovedObjects(const PlacedBoxes& placed);
    void showObject(const Pane& subject, const Pick& pick);
    void showBox(const PlacedBoxes& placed, const Pick& pick);
    void showPixel(const Scene& scene, QPoint pixel);
    void showLinks(const Explanation& explanation);
    void showTurn(const ops::nms::SuppressionFacts& facts);
    void applyTurn();
    const ops::nms::SuppressionFacts* suppressionFacts() const;
    const ops::detections::ObjectFacts* objectFacts() const;

    Document& document_;
    Presenter& presenter_;
    Explainer& explainer_;
    QLabel* heading_;
    QTabBar* channels_;
    /// It says how the pick stands to the truth.
    QLabel* label_;
    QLabel* verdict_;
    QLabel* reason_;
    Diagram* diagram_;
    CloseUpView* closeUp_;
    QPushButton* turn_;
    QLabel* details_;
    QLabel* links_;
    QLabel* related_;
    QLabel* removed_;
};

} // namespace loupe
