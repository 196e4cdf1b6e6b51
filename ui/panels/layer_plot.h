#pragma once

#include <QWidget>

#include "engine/model/layers/layer_comparison.h"
#include "ui/document/document.h"

class QLabel;

namespace loupe {

/// Returns the model whose layers the view compares, if it does.
std::optional<Source> otherModelIn(const ViewState& view);

/// Plots the signal-to-noise ratio of each layer. A click or an arrow key chooses one.
class LayerChart : public QWidget {
    Q_OBJECT

public:
    LayerChart();

    void show(std::shared_ptr<const LayerComparison> comparison, const std::string& chosenTensor);
    QPointF pointOf(std::size_t layer) const;

signals:
    void chosen(const QString& tensor);

protected:
    void paintEvent(QPaintEvent*) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent*) override;

private:
    QRectF plotArea() const;
    double heightOf(double decibels) const;
    std::optional<std::size_t> layerNamed(const std::string& tensor) const;
    std::size_t layerNear(QPointF position) const;

    std::shared_ptr<const LayerComparison> comparison_;
    std::optional<std::size_t> chosen_, hovered_;
};

/// Shows beneath a comparison with another model where that one loses the signal, and opens a layer's
/// Difference.
class LayerPlot : public QWidget {
public:
    explicit LayerPlot(Document& document);

private:
    void refresh();
    void showComparison();
    void openLayer(const std::string& tensor);

    Document& document_;
    QLabel* verdict_;
    LayerChart* chart_;
    /// The layers are those of these inputs and files.
    std::string key_;
    std::shared_ptr<const LayerComparison> comparison_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
