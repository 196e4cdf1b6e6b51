#pragma once

#include <QWidget>

#include "ui/document/runner.h"

namespace loupe {

/// The last run that did any work, as lanes of steps, kernels, builds, transfers and waits.
class Timeline : public QWidget {
public:
    explicit Timeline(Runner& runner);

    const std::vector<TraceSpan>& spans() const { return spans_; }
    /// "resized forced a read-back of size", for each.
    const QStringList& stalls() const { return stalls_; }

protected:
    void paintEvent(QPaintEvent*) override;
    bool event(QEvent* event) override;

private:
    void take(const RunResult& result);
    QRectF barOf(const TraceSpan& span) const;

    std::vector<TraceSpan> spans_;
    QStringList stalls_;
    Clock::time_point start_;
    double milliseconds_ = 0;
};

/// The timeline under its controls.
QWidget* makeTimelinePage(Runner& runner);

} // namespace loupe
