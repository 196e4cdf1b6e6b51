#pragma once

#include <QWidget>
#include <deque>

#include "ui/document/runner.h"

namespace loupe {

/// Shows the last run that did any work, as lanes of the UI thread, steps, kernels, builds, transfers and
/// waits.
class Timeline : public QWidget {
public:
    explicit Timeline(Runner& runner);

    const std::vector<TraceSpan>& spans() const { return spans_; }
    /// Returns when the UI thread was at work during that run.
    const std::vector<TraceSpan>& windowSpans() const { return windowSpans_; }
    /// Returns a line such as "resized forced a read-back of size" for each stall.
    const QStringList& stalls() const { return stalls_; }

protected:
    void paintEvent(QPaintEvent*) override;
    bool event(QEvent* event) override;
    bool eventFilter(QObject*, QEvent*) override;

private:
    void take(const RunResult& result);
    void watchEventLoop();
    void paintAxis(QPainter& painter, double top) const;
    QRectF barOf(const TraceSpan& span, int lane) const;

    std::vector<TraceSpan> spans_;
    std::vector<TraceSpan> windowSpans_;
    /// These are the latest stretches of work on the UI thread, and when the present one began.
    std::deque<TraceSpan> recentWork_;
    std::optional<Clock::time_point> awakeSince_;
    QStringList stalls_;
    Clock::time_point start_;
    double milliseconds_ = 0;
};

QWidget* makeTimelineControls(Runner& runner);

} // namespace loupe
