#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QCheckBox;
class QLineEdit;

namespace loupe {

/// Shows the selected step's filter as a grid of taps, which can be painted once Paint is ticked.
class FilterGrid : public QWidget {
public:
    FilterGrid(Document& document, std::string port);

    /// Shows itself for a filter of rank 2 that is written out in the experiment.
    void refresh();
    QRectF cellOf(Index row, Index column) const;

protected:
    void paintEvent(QPaintEvent*) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent*) override;

private:
    const Tensor* filter() const;
    double cellSide() const;
    std::optional<Index> tapAt(QPointF point) const;

    Document& document_;
    std::string port_;
    QCheckBox* paint_;
    QLineEdit* weight_;
    /// The stroke in progress paints this value.
    std::optional<double> brush_;
    QPointF lastPoint_;
};

} // namespace loupe
