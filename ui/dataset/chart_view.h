#pragma once

#include <QWidget>

#include "ui/charts/charts.h"
#include "ui/dataset/dataset_focus.h"

namespace loupe {

/// Shows one chart. A click or the arrow keys move the focus among its parts.
class ChartView : public QWidget {
    Q_OBJECT

public:
    ChartView(const QString& name, const QString& description, charts::Chart& chart,
              const DatasetScorer& scorer, DatasetFocus& focus);

    /// Returns those of the last painting.
    const charts::Spots& spots() const { return spots_; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent*) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    const charts::Spot* spotAt(QPointF point) const;

    charts::Chart& chart_;
    const DatasetScorer& scorer_;
    DatasetFocus& focus_;
    charts::Spots spots_;
};

} // namespace loupe
