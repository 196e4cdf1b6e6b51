#pragma once

#include <QWidget>

#include "ui/document/destination.h"

namespace loupe {

/// Covers the picture while files are dragged over an experiment, and offers a new input, a replaced one, or
/// a result.
class DropTargets : public QWidget {
public:
    explicit DropTargets(QWidget* covered);

    /// Shows a target for a new input, and one for each of `others`.
    void offer(const std::vector<Destination>& others, const QString& newLabel, const QString& resultLabel);
    Destination destinationAt(QPoint point) const;
    QRect areaOf(const Destination& destination) const;
    void highlight(const Destination& destination);

protected:
    void paintEvent(QPaintEvent*) override;

private:
    std::vector<Destination> others_;
    QString newLabel_, resultLabel_;
    Destination highlighted_;
};

} // namespace loupe
