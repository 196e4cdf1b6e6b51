#include "ui/panels/layer_plot.h"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <ranges>

#include "engine/analysis/compare/compare_target.h"
#include "engine/model/layers/other_model.h"
#include "engine/model/whole_model.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

/// A layer that is exact, or not finite, is drawn at the edge.
constexpr double lowestDecibels = -10, highestDecibels = 70;

} // namespace

std::optional<Source> otherModelIn(const ViewState& view) {
    const auto* file = view.kind == ViewKind::Difference && view.difference.with
                           ? std::get_if<WithFile>(&*view.difference.with)
                           : nullptr;
    return file && CompareTarget::isModel(file->path) ? std::optional(Source{file->path}) : std::nullopt;
}

LayerChart::LayerChart() {
    setObjectName("layerChart");
    setAccessibleName("Signal-to-noise ratio by layer");
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setFixedHeight(112);
}

void LayerChart::show(std::shared_ptr<const LayerComparison> comparison, const std::string& chosenTensor) {
    comparison_ = std::move(comparison);
    setVisible(comparison_ && !comparison_->layers.empty());
    chosen_ = isHidden() ? std::nullopt : layerNamed(chosenTensor);
    hovered_.reset();
    update();
}

std::optional<std::size_t> LayerChart::layerNamed(const std::string& tensor) const {
    const auto found = std::ranges::find(comparison_->layers, tensor, &LayerSnr::tensor);
    return found == comparison_->layers.end()
               ? std::nullopt
               : std::optional<std::size_t>(found - comparison_->layers.begin());
}

QRectF LayerChart::plotArea() const {
    return QRectF(rect()).adjusted(44, 4, -2, -20);
}

double LayerChart::heightOf(double decibels) const {
    const QRectF area = plotArea().adjusted(0, 3, 0, -3);
    return area.bottom() - area.height() *
                               (std::clamp(decibels, lowestDecibels, highestDecibels) - lowestDecibels) /
                               (highestDecibels - lowestDecibels);
}

QPointF LayerChart::pointOf(std::size_t layer) const {
    const QRectF area = plotArea().adjusted(6, 0, -6, 0);
    return {area.left() + area.width() * (static_cast<double>(layer) + 0.5) /
                              static_cast<double>(comparison_->layers.size()),
            heightOf(comparison_->layers[layer].decibels)};
}

std::size_t LayerChart::layerNear(QPointF position) const {
    const auto distanceTo = [&](std::size_t layer) {
        const QPointF offset = pointOf(layer) - position;
        return 3 * std::abs(offset.x()) + std::abs(offset.y());
    };
    return std::ranges::min(std::views::iota(std::size_t{0}, comparison_->layers.size()), {}, distanceTo);
}

void LayerChart::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF area = plotArea();
    const theme::Colours& colours = theme::now();
    painter.fillRect(area, colours.well);
    painter.fillRect(QRectF(QPointF(area.left(), heightOf(lostDecibels)), area.bottomRight()),
                     theme::faded(colours.error, 0.12));
    painter.setFont(theme::mono(10));
    for (const int decibels : {0, 20, 40, 60}) {
        const double y = heightOf(decibels);
        painter.setPen(colours.line);
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y));
        painter.setPen(colours.muted);
        painter.drawText(QRectF(0, y - 7, area.left() - 5, 14), Qt::AlignRight | Qt::AlignVCenter,
                         QString("%1 dB").arg(decibels));
    }
    QPolygonF line;
    while (std::cmp_less(line.size(), comparison_->layers.size())) line << pointOf(line.size());
    painter.setPen(QPen(theme::candidate, 1.2));
    painter.drawPolyline(line);

    const auto mark = [&](std::optional<std::size_t> layer, QColor colour, double radius) {
        painter.setPen(QPen(colour, 2));
        if (layer) painter.drawEllipse(pointOf(*layer), radius, radius);
    };
    mark(comparison_->collapse ? layerNamed(comparison_->collapse->tensor) : std::nullopt, colours.error, 3);
    mark(chosen_, colours.text, 6);
    mark(hovered_, colours.accent, 4);
    const std::optional<std::size_t> named = hovered_ ? hovered_ : chosen_;
    const LayerSnr* layer = named ? &comparison_->layers[*named] : nullptr;
    painter.setFont(theme::sans(12));
    painter.setPen(layer ? colours.text : colours.muted);
    painter.drawText(
        QRectF(area.left(), area.bottom() + 2, area.width(), 18), Qt::AlignLeft | Qt::AlignVCenter,
        qt(layer ? fmt::format("{} · {} · {:.1f} dB", layer->tensor, layer->op, layer->decibels)
                 : fmt::format("Signal to noise in {}, from first to last. Click one to see its difference.",
                               counted(std::ssize(comparison_->layers), "layer"))));
}

void LayerChart::mouseMoveEvent(QMouseEvent* event) {
    hovered_ = layerNear(event->position());
    update();
}

void LayerChart::leaveEvent(QEvent*) {
    hovered_.reset();
    update();
}

void LayerChart::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton)
        emit chosen(qt(comparison_->layers[layerNear(event->position())].tensor));
}

void LayerChart::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) return QWidget::keyPressEvent(event);
    const Index next = chosen_ ? static_cast<Index>(*chosen_) + (event->key() == Qt::Key_Left ? -1 : 1) : 0;
    emit chosen(
        qt(comparison_->layers[std::clamp<Index>(next, 0, std::ssize(comparison_->layers) - 1)].tensor));
}

LayerPlot::LayerPlot(Document& document)
    : document_(document), verdict_(makeRichParagraph("collapse")), chart_(new LayerChart) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 0, 12, 8);
    column->setSpacing(4);
    column->addWidget(verdict_);
    column->addWidget(chart_);
    connect(chart_, &LayerChart::chosen, this,
            [this](const QString& tensor) { openLayer(tensor.toStdString()); });
    connect(verdict_, &QLabel::linkActivated, this,
            [this] { openLayer(std::string(comparison_->collapse->tensor)); });
    connect(&document, &Document::viewChanged, this, &LayerPlot::refresh);
    connect(&document.runner(), &Runner::snapshotChanged, this, &LayerPlot::refresh);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        verdict_->setText("The layers cannot be compared: " + message.toHtmlEscaped());
    });
    hide();
}

void LayerPlot::refresh() {
    const std::optional<Source> other = otherModelIn(document_.view());
    const auto snapshot = document_.runner().snapshot();
    setVisible(other && snapshot && modelInputOf(snapshot->experiment));
    if (isHidden()) {
        if (background_.isBusy()) key_.clear();
        return background_.cancel();
    }
    const OpenedModel& model = *snapshot->experiment.model;
    std::string key = other->file.string() + snapshot->result.reports.at(model.input).fingerprint;
    for (const auto& [tensor, source] : model.inputs) {
        if (snapshot->result.reports.contains(source.name))
            key += snapshot->result.reports.at(source.name).fingerprint;
    }
    if (const Step* network = networkStepOf(snapshot->experiment);
        network && network->attrs.contains("runtime"))
        key += settingText(network->attrs.at("runtime"));
    if (std::exchange(key_, key) == key) return showComparison();

    comparison_.reset();
    chart_->hide();
    verdict_->setText("Comparing layer by layer…");
    const auto report = [this](double fraction) {
        QMetaObject::invokeMethod(this, [this, fraction] {
            if (background_.isBusy())
                verdict_->setText(QString("Comparing layer by layer… %1%").arg(qRound(100 * fraction)));
        });
    };
    background_.submit(
        [snapshot, other, report](const std::stop_token& stop) {
            return std::make_shared<const LayerComparison>(compareLayers(
                snapshot->executor, snapshot->experiment, snapshot->settings, *other, {stop, report}));
        },
        [this](std::shared_ptr<const LayerComparison> comparison) {
            comparison_ = std::move(comparison);
            showComparison();
        });
}

void LayerPlot::showComparison() {
    if (!comparison_) return;
    chart_->show(comparison_, innerTensorAt(document_.experiment(), document_.view().subject));
    QString verdict = comparison_->layers.empty() ? "" : "<b>No layer loses the signal for good.</b>";
    if (const auto& collapse = comparison_->collapse)
        verdict = "<b>Collapse at " + linkTo("collapse", qt(collapse->tensor).toHtmlEscaped()) + ".</b> " +
                  qt(collapse->message).toHtmlEscaped();
    verdict_->setText(verdict + ' ' + joined(comparison_->notes).toHtmlEscaped());
}

void LayerPlot::openLayer(const std::string& tensor) {
    Reference layer;
    document_.command("Show " + qt(tensor), [&](Experiment& experiment, std::string&) {
        layer = showInnerTensor(experiment, tensor);
    });
    if (layer.name.empty()) return;
    ViewRequest view = document_.view();
    view.subject = layer;
    view.slice.channelsFirst.reset();
    const std::string group = document_.experiment().findStep(layer.name)->group;
    const bool wasFolded = document_.isFolded(group);
    document_.setView(view);
    if (!group.empty()) document_.setFolded(group, wasFolded);
}

} // namespace loupe
