#pragma once

#include <QWidget>

#include "engine/analysis/explain/explanation.h"
#include "ui/document/document.h"
#include "ui/render/scene.h"

// The pictures of the Why panel.
namespace loupe {

/// A close-up of a pane.
class Crop : public QWidget {
public:
    Crop();
    /// `focus` is in the pane's pixels, and shows whole. `window` outlines part of it.
    void show(Pane pane, Pick pick, const QRectF& focus, const QRectF& window = {});

protected:
    void paintEvent(QPaintEvent*) override;

private:
    Pane pane_;
    Pick pick_;
    QRectF focus_;
    QRectF window_;
};

class Diagram : public QWidget {
public:
    Diagram();
    /// Hides itself for null, or for facts that have no diagram.
    void show(std::shared_ptr<const Explanation> explanation);

protected:
    void paintEvent(QPaintEvent*) override;
    void resizeEvent(QResizeEvent*) override;

private:
    std::shared_ptr<const Explanation> explanation_;
};

/// How many boxes the selected nms step keeps at each IoU threshold. A click or a drag sets the threshold.
class ThresholdPlot : public QWidget {
public:
    explicit ThresholdPlot(Document& document);
    const std::vector<Index>& counts() const { return counts_; }

protected:
    void paintEvent(QPaintEvent*) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent*) override;

private:
    void refresh();
    QRectF plotArea() const;

    Document& document_;
    /// What the counts depend on, which leaves out the threshold itself.
    std::string key_;
    std::vector<Index> counts_;
    Background background_;
};

} // namespace loupe
