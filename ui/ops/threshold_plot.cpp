#include "ui/ops/threshold_plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "engine/op_api/op.h"
#include "ui/common/text.h"
#include "ui/common/text_line.h"
#include "ui/common/theme.h"
#include "ui/ops/box_tool.h"

namespace loupe {
namespace {

/// At 1 nothing is suppressed, which would only flatten the rest of the plot.
constexpr int thresholdSteps = 20;

std::vector<Index> keptByThreshold(Step step, const Snapshot& snapshot, const std::stop_token& stop) {
    Experiment trial;
    for (auto& [port, source] : step.inputs) {
        trial.inputs.push_back({port, {.literal = *snapshot.result.find(source)}});
        source = {port};
    }
    step.name = "kept";
    step.backend.clear();
    trial.steps = {step};
    const Executor executor = snapshot.executor.forTrials();
    std::vector<Index> counts;
    for (int i = 0; i < thresholdSteps; ++i) {
        trial.steps[0].attrs["iou_threshold"] = static_cast<double>(i) / thresholdSteps;
        const RunResult result = executor.run({trial, {}, {{step.name, "count"}}}, stop);
        if (result.tensors.empty()) return {};
        counts.push_back(result.tensors.begin()->second.values<Index>()[0]);
    }
    return counts;
}

} // namespace

ThresholdPlot::ThresholdPlot(const ToolContext& context) : context_(context), document_(context.document) {
    setObjectName("thresholdPlot");
    setAccessibleName("Boxes kept by IoU threshold");
    setToolTip("Click or drag to set the IoU threshold");
    setCursor(Qt::PointingHandCursor);
    setFixedHeight(110);
    connect(&context.presenter, &Presenter::sceneChanged, this,
            [this] { setVisible(showsDecisions(context_)); });
    hide();
    connect(&document_.runner(), &Runner::snapshotChanged, this, &ThresholdPlot::refresh);
    connect(&document_, &Document::viewChanged, this, &ThresholdPlot::refresh);
}

void ThresholdPlot::refresh() {
    update();
    const std::shared_ptr<const Snapshot> snapshot = document_.runner().snapshot();
    const Step* step = snapshot ? snapshot->experiment.findStep(document_.selected()) : nullptr;
    std::optional<std::string> key;
    if (context_.serves(step) && snapshot->result.find({step->name})) {
        key = step->like;
        for (const auto& [port, source] : step->inputs)
            *key += port + snapshot->result.reports.at(source.name).fingerprint + source.output;
        for (const auto& [name, value] : step->attrs)
            *key += name == "iou_threshold" ? "" : name + settingText(value);
    }
    if (std::exchange(key_, key) == key) return;
    counts_.clear();
    background_.cancel();
    if (!key) return;
    background_.submit([snapshot, step = *step](
                           const std::stop_token& stop) { return keptByThreshold(step, *snapshot, stop); },
                       [this](std::vector<Index> counts) {
                           counts_ = std::move(counts);
                           update();
                       });
}

QRectF ThresholdPlot::plotArea() const {
    return QRectF(rect()).adjusted(2, 26, -2, -18);
}

void ThresholdPlot::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    TextLine(painter, QRectF(0, 0, width(), 20))
        .add("Boxes kept by IoU threshold, on a log scale", theme::sans(12), theme::now().muted);
    const QRectF area = plotArea();
    painter.fillRect(area, theme::now().well);
    painter.setFont(theme::mono(10));
    painter.setPen(theme::now().muted);
    const QRectF axis(area.left(), area.bottom() + 2, area.width(), 14);
    painter.drawText(axis, Qt::AlignLeft, "0");
    painter.drawText(axis, Qt::AlignHCenter, "0.5");
    painter.drawText(axis, Qt::AlignRight, "1");
    const Step* step = document_.selectedStep();
    if (counts_.empty() || !context_.serves(step)) return;

    // Counts run from a few to thousands, and the few are what matters.
    const auto [fewest, most] = std::ranges::minmax(counts_);
    const auto level = [](Index count) { return std::log(static_cast<double>(count) + 1); };
    const double span = std::max(level(most) - level(fewest), 1e-9);
    painter.drawText(area.adjusted(4, 2, 0, 0), Qt::AlignLeft | Qt::AlignTop, qt(grouped(most)));
    painter.drawText(area.adjusted(0, 0, -4, -2), Qt::AlignRight | Qt::AlignBottom, qt(grouped(fewest)));
    QPolygonF line;
    for (const Index count : counts_) {
        line << QPointF(area.left() + area.width() * static_cast<double>(line.size()) / thresholdSteps,
                        area.bottom() - 3 - (area.height() - 6) * (level(count) - level(fewest)) / span);
    }
    painter.setPen(QPen(theme::candidate, 2));
    painter.drawPolyline(line);
    const Setting& setting = step->attrs.contains("iou_threshold")
                                 ? step->attrs.at("iou_threshold")
                                 : *opOf(*step).findAttribute("iou_threshold")->byDefault;
    const double x = area.left() + area.width() * numberIn(setting).value_or(0);
    painter.setPen(QPen(theme::now().text, 1, Qt::DashLine));
    painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()));
}

void ThresholdPlot::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return;
    document_.beginDrag(this);
    mouseMoveEvent(event);
}

void ThresholdPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!event->buttons().testFlag(Qt::LeftButton)) return;
    const double share =
        std::clamp((event->position().x() - plotArea().left()) / plotArea().width(), 0.0, 1.0);
    document_.editStep("Change IoU threshold", [&](Experiment&, Step& step) {
        step.attrs["iou_threshold"] = std::round(share * 100) / 100;
    });
}

void ThresholdPlot::mouseReleaseEvent(QMouseEvent*) {
    document_.endDrag();
}

} // namespace loupe
