#include "ui/forms/filter_grid.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "engine/edit/edits.h"
#include "engine/tensor/statistics.h"
#include "kernels/scalar.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr int gridSide = 108;
constexpr int toolsWidth = 60;
constexpr Index mostTapsAcross = 54;

Tensor withTap(const Tensor& filter, Index tap, double value) {
    const Buffer values = allocateFor(filter.dtype(), filter.shape());
    std::memcpy(values.data(), filter.data(), values.bytes());
    storeExact(filter.dtype(), values.data(), tap, value);
    return {filter.dtype(), filter.shape(), values};
}

} // namespace

FilterGrid::FilterGrid(Document& document, std::string port)
    : document_(document),
      port_(std::move(port)),
      paint_(new QCheckBox("Paint")),
      weight_(new QLineEdit("0")) {
    setObjectName("filterGrid");
    setAccessibleName("The filter's taps");
    setMinimumWidth(gridSide + toolsWidth);
    paint_->setObjectName("paintFilter");
    paint_->setToolTip("Click or drag on the grid to change its taps");
    weight_->setObjectName("brush");
    weight_->setAccessibleName("The weight to paint");
    weight_->setToolTip("The weight to paint; -inf leaves a tap out");
    weight_->setFixedWidth(toolsWidth - 6);
    auto* tools = new QVBoxLayout(this);
    tools->setContentsMargins(gridSide + 6, 0, 0, 0);
    tools->addWidget(paint_);
    tools->addWidget(weight_);
    tools->addStretch();
    connect(paint_, &QCheckBox::toggled, this, &FilterGrid::refresh);
}

const Tensor* FilterGrid::filter() const {
    const Step* step = document_.selectedStep();
    const Input* input = step && step->inputs.contains(port_)
                             ? document_.experiment().findInput(step->inputs.at(port_).name)
                             : nullptr;
    if (!input || !input->source.literal) return nullptr;
    const Tensor& taps = *input->source.literal;
    return taps.rank() == 2 && taps.size() > 0 && isReal(taps.dtype()) &&
                   std::ranges::max(taps.shape()) <= mostTapsAcross
               ? &taps
               : nullptr;
}

void FilterGrid::refresh() {
    setVisible(filter());
    if (!filter()) return;
    weight_->setVisible(paint_->isChecked() && filter()->dtype() != DType::Bool);
    setCursor(paint_->isChecked() ? Qt::CrossCursor : Qt::ArrowCursor);
    // The grid has one height for every size, so that the rows beneath stay put while the size is dragged.
    setFixedHeight(gridSide);
    update();
}

double FilterGrid::cellSide() const {
    return std::min(36.0, gridSide / static_cast<double>(std::ranges::max(filter()->shape())));
}

QRectF FilterGrid::cellOf(Index row, Index column) const {
    return {QPointF(static_cast<double>(column), static_cast<double>(row)) * cellSide(),
            QSizeF(cellSide(), cellSide())};
}

std::optional<Index> FilterGrid::tapAt(QPointF point) const {
    if (!filter()) return std::nullopt;
    const Shape at{static_cast<Index>(std::floor(point.y() / cellSide())),
                   static_cast<Index>(std::floor(point.x() / cellSide()))};
    const Shape& shape = filter()->shape();
    if (at[0] < 0 || at[1] < 0 || at[0] >= shape[0] || at[1] >= shape[1]) return std::nullopt;
    return flatIndex(shape, at);
}

void FilterGrid::paintEvent(QPaintEvent*) {
    const Tensor* taps = filter();
    if (!taps) return;
    QPainter painter(this);
    painter.setFont(theme::mono(10));
    const bool isMask = taps->dtype() == DType::Bool;
    const Statistics range = sampledStatistics(*taps);
    const double gap = cellSide() > 5 ? 1 : 0;
    for (Index tap = 0; tap < taps->size(); ++tap) {
        const double value = taps->number(tap);
        const bool counts = isMask ? value != 0 : std::isfinite(value);
        const double strength = isMask || range.highest == range.lowest
                                    ? 1
                                    : (value - range.lowest) / (range.highest - range.lowest);
        const QRectF cell = cellOf(tap / taps->shape()[1], tap % taps->shape()[1]).adjusted(0, 0, -gap, -gap);
        painter.fillRect(
            cell, counts ? theme::faded(theme::now().accent, 0.2 + 0.6 * strength) : theme::now().well);
        painter.setPen(counts ? theme::now().text : theme::now().muted);
        if (!isMask && cell.width() >= 20)
            painter.drawText(cell, Qt::AlignCenter,
                             std::isinf(value) ? value < 0 ? "−∞" : "∞" : QString::number(value, 'g', 2));
    }
}

void FilterGrid::mousePressEvent(QMouseEvent* event) {
    const std::optional<Index> tap = tapAt(event->position());
    if (!tap || !paint_->isChecked() || event->button() != Qt::LeftButton) return;
    const DType dtype = filter()->dtype();
    bool isNumber = dtype == DType::Bool;
    const double weight = isNumber ? 1 - filter()->number(*tap) : weight_->text().toDouble(&isNumber);
    if (!isNumber || !(isFloat(dtype) || (std::isfinite(weight) && weight == std::trunc(weight)))) {
        weight_->selectAll();
        return weight_->setFocus();
    }
    brush_ = weight;
    lastPoint_ = event->position();
    document_.beginDrag(this);
    mouseMoveEvent(event);
}

void FilterGrid::mouseMoveEvent(QMouseEvent* event) {
    if (!brush_ || !filter()) return;
    // A fast drag reports only a few of the points that it passes.
    const QLineF stroke(std::exchange(lastPoint_, event->position()), event->position());
    Tensor taps = *filter();
    for (int i = 0, points = qRound(stroke.length()) + 1; i <= points; ++i) {
        const std::optional<Index> tap = tapAt(stroke.pointAt(static_cast<double>(i) / points));
        if (tap && taps.number(*tap) != *brush_) taps = withTap(taps, *tap, *brush_);
    }
    if (taps.data() == filter()->data()) return;
    document_.editStep("Paint the filter", [&](Experiment& experiment, Step&) {
        wireLiteral(experiment, document_.selected(), port_, {.literal = taps});
    });
}

void FilterGrid::mouseReleaseEvent(QMouseEvent*) {
    if (std::exchange(brush_, std::nullopt)) document_.endDrag();
}

} // namespace loupe
