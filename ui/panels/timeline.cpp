#include "ui/panels/timeline.h"

#include <QAbstractEventDispatcher>
#include <QBoxLayout>
#include <QCheckBox>
#include <QCoreApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QPushButton>
#include <QToolTip>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/text_line.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

constexpr std::string_view readBackLabel = "read back";
constexpr double timelineMargin = 12;
constexpr double labelWidth = timelineMargin + 96;
constexpr double laneHeight = 17;
constexpr double axisHeight = 13;
constexpr std::size_t mostStretchesKept = 4096;
constexpr std::array laneNames{"UI thread", "Steps", "CPU kernels", "Device kernels", "Copies, waits"};
// These are in the order of SpanKind.
constexpr std::array kindNames{"load", "step", "kernel", "build", "transfer", "wait"};
constexpr std::array<QRgb, 6> kindColours{0xff7a8496, 0xff4c8dff, 0xff2ed39a,
                                          0xffb48ead, 0xff56b4e9, 0xfff0e442};

int laneOf(const TraceSpan& span) {
    if (span.kind == SpanKind::Load || span.kind == SpanKind::Step) return 1;
    return span.kind != SpanKind::Kernel ? 4 : span.onDevice ? 3 : 2;
}

bool isStall(const TraceSpan& span) {
    return span.kind == SpanKind::Transfer && span.name.starts_with(readBackLabel) && !span.step.empty();
}

QString durationText(double milliseconds) {
    const bool isLong = milliseconds >= 999.5;
    return QString::number(isLong ? milliseconds / 1000 : milliseconds,
                           milliseconds < 999'500 && milliseconds >= 0.001 ? 'g' : 'f', 3) +
           (isLong ? " s" : " ms");
}

QString describe(const TraceSpan& span) {
    QString text = qt(fmt::format("{}: {}, ", kindNames[static_cast<std::size_t>(span.kind)], span.name)) +
                   durationText(span.milliseconds());
    if (span.launches > 0) text += ", " + qt(counted(span.launches, "launch", "launches"));
    if (span.bytes > 0) text += ", " + qt(counted(static_cast<Index>(span.bytes), "byte"));
    if (laneOf(span) > 1) text += span.step.empty() ? ", for the window" : ", for " + qt(span.step);
    return text;
}

} // namespace

Timeline::Timeline(Runner& runner) {
    setObjectName("timeline");
    setAccessibleName("Timeline");
    setMinimumHeight(static_cast<int>(laneHeight * (laneNames.size() + 1) + axisHeight));
    watchEventLoop();
    connect(&runner, &Runner::snapshotChanged, this, [this, &runner] {
        // A run that found everything in the cache would leave nothing to see.
        const RunResult& result = runner.known();
        if (!runner.snapshot() || std::ranges::count(result.trace, SpanKind::Step, &TraceSpan::kind) > 0)
            take(result);
    });
}

void Timeline::watchEventLoop() {
    // Under glib, the dispatcher says that it is awake only after the work, so the first event marks the
    // start.
    QCoreApplication::instance()->installEventFilter(this);
    connect(QAbstractEventDispatcher::instance(), &QAbstractEventDispatcher::aboutToBlock, this, [this] {
        if (const auto since = std::exchange(awakeSince_, std::nullopt))
            recentWork_.push_back({.start = *since, .end = Clock::now()});
        if (recentWork_.size() > mostStretchesKept) recentWork_.pop_front();
    });
}

bool Timeline::eventFilter(QObject*, QEvent*) {
    if (!awakeSince_) awakeSince_ = Clock::now();
    return false;
}

void Timeline::take(const RunResult& result) {
    spans_ = result.trace;
    stalls_.clear();
    windowSpans_.clear();
    for (const Transfer& transfer : result.transfers) {
        if (transfer.toHost && !transfer.neededBy.empty())
            stalls_ << qt(transfer.neededBy + " forced a read-back of " + transfer.tensor);
    }
    if (!spans_.empty()) {
        start_ = std::ranges::min(spans_, {}, &TraceSpan::start).start;
        const Clock::time_point end = std::ranges::max(spans_, {}, &TraceSpan::end).end;
        milliseconds_ = TraceSpan{.start = start_, .end = end}.milliseconds();
        const auto addWithinRun = [&](Clock::time_point from, Clock::time_point to) {
            if (from < end && to > start_)
                windowSpans_.push_back({.start = std::max(from, start_), .end = std::min(to, end)});
        };
        for (const TraceSpan& work : recentWork_) addWithinRun(work.start, work.end);
        if (awakeSince_) addWithinRun(*awakeSince_, end);
    }
    setAccessibleDescription(stalls_.join("; "));
    update();
}

QRectF Timeline::barOf(const TraceSpan& span, int lane) const {
    const double scale = (width() - labelWidth - timelineMargin - 2) / std::max(milliseconds_, 1e-6);
    const double left = labelWidth + scale * TraceSpan{.start = start_, .end = span.start}.milliseconds();
    return {left, laneHeight * lane + 2, std::max(2.0, scale * span.milliseconds() - 1), laneHeight - 4};
}

void Timeline::paintAxis(QPainter& painter, double top) const {
    if (spans_.empty() || !(milliseconds_ > 0)) return;
    const double length = width() - labelWidth - timelineMargin - 2,
                 least = milliseconds_ * 90 / std::max(length, 90.0);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    const double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    for (int tick = 0; tick * step <= milliseconds_; ++tick) {
        const double x = labelWidth + length * tick * step / milliseconds_;
        painter.fillRect(QRectF(x, top, 1, 5), theme::now().muted);
        if (x + 48 < width())
            TextLine(painter, {x + 3, top, 80, axisHeight})
                .add(tick == 0 ? "0" : durationText(tick * step), theme::mono(10), theme::now().muted);
    }
}

void Timeline::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    for (std::size_t lane = 0; lane < laneNames.size(); ++lane) {
        const QRectF row(timelineMargin, laneHeight * static_cast<double>(lane), width() - 2 * timelineMargin,
                         laneHeight);
        painter.fillRect(row.adjusted(labelWidth - timelineMargin, 1, 0, -1), theme::now().well);
        TextLine(painter, row).add(laneNames[lane], theme::sans(12), theme::now().muted);
    }
    for (const TraceSpan& span : windowSpans_)
        painter.fillRect(barOf(span, 0), theme::faded(theme::now().muted, 0.6));
    for (const TraceSpan& span : spans_) {
        const QRectF bar = barOf(span, laneOf(span));
        painter.fillRect(bar, QColor(kindColours[static_cast<std::size_t>(span.kind)]));
        if (bar.width() > 28)
            TextLine(painter, bar.adjusted(3, 0, -2, 0)).add(qt(span.name), theme::sans(11), Qt::black);
    }
    const double bottom = laneHeight * laneNames.size();
    painter.setPen(QPen(theme::now().warning, 2));
    for (const TraceSpan& span : spans_) {
        if (isStall(span))
            painter.drawLine(QLineF(barOf(span, laneOf(span)).left() + 1, 0,
                                    barOf(span, laneOf(span)).left() + 1, bottom));
    }

    paintAxis(painter, bottom);
    TextLine footer(painter, {timelineMargin, bottom + axisHeight, width() - 2 * timelineMargin, laneHeight});
    footer.add(spans_.empty() ? "Nothing has run yet." : durationText(milliseconds_), theme::mono(11),
               theme::now().text, 18);
    int launches = 0;
    for (const TraceSpan& span : spans_) launches += span.launches;
    if (launches > 0)
        footer.add(qt(counted(launches, "launch", "launches") + ", " +
                      counted(std::ranges::count(spans_, SpanKind::Wait, &TraceSpan::kind), "wait")),
                   theme::sans(12), theme::now().muted, 18);
    if (!stalls_.isEmpty()) footer.add("▲ " + stalls_.join("; "), theme::sans(12), theme::now().warning, 18);
    for (std::size_t kind = 0; kind < kindNames.size(); ++kind) {
        if (std::ranges::count(spans_, static_cast<SpanKind>(kind), &TraceSpan::kind) > 0)
            footer.addKey(kindNames[kind], Qt::NoPen, QColor(kindColours[kind]));
    }
}

bool Timeline::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QStringList lines;
    for (const TraceSpan& span : spans_) {
        if (lines.size() < 8 && barOf(span, laneOf(span)).adjusted(-2, 0, 2, 0).contains(help->pos()))
            lines << describe(span);
    }
    for (const TraceSpan& span : windowSpans_) {
        if (barOf(span, 0).contains(help->pos()))
            lines << qt(fmt::format("handling input and painting, {:.3g} ms", span.milliseconds()));
    }
    QToolTip::showText(help->globalPos(), plainTip(lines.join('\n')), this);
    return true;
}

QWidget* makeTimelineControls(Runner& runner) {
    QPushButton* again = makeButton("Run all again", "runAllAgain");
    again->setToolTip("Forget the cached results, so that every step shows");
    QObject::connect(again, &QPushButton::clicked, &runner, &Runner::runAfresh);
    auto* forward = new QCheckBox("Keep tiny steps on the CPU");
    forward->setObjectName("forward");
    forward->setToolTip(
        "Under OpenCL, a step on a few numbers from the host is not worth sending to the device");
    forward->setChecked(runner.settings().forward > 0);
    QObject::connect(forward, &QCheckBox::toggled, &runner,
                     [&runner](bool on) { runner.setForwarding(on ? RunSettings{}.forward : 0); });

    auto* controls = new QWidget;
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(0, 0, 0, 0);
    row->addStretch();
    row->addWidget(forward);
    row->addWidget(again);
    return controls;
}

} // namespace loupe
