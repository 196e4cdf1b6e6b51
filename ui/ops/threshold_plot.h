#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/scene/op_panels.h"

namespace loupe {

/// Plots how many boxes the selected nms step keeps at each IoU threshold. A click or a drag sets the
/// threshold.
class ThresholdPlot : public QWidget {
public:
    explicit ThresholdPlot(const ToolContext& context);

    const std::vector<Index>& counts() const { return counts_; }

protected:
    void paintEvent(QPaintEvent*) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent*) override;

private:
    void refresh();
    QRectF plotArea() const;

    const ToolContext context_;
    Document& document_;
    /// The key holds what the counts depend on, which leaves out the threshold itself.
    std::optional<std::string> key_;
    std::vector<Index> counts_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
