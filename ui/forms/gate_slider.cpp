#include "ui/forms/gate_slider.h"

#include <QBoxLayout>

#include "engine/evaluation/detector_run.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {
namespace {

/// Returns the strictest gate of a kind after the network, which is the one that shows.
std::optional<Gate> strictestGate(const Experiment& experiment, Gate::Kind kind) try {
    std::optional<Gate> strictest;
    for (const Gate& gate : evaluation::gatesBehindNetwork(experiment)) {
        if (gate.kind == kind &&
            (!strictest || (kind == Gate::Kind::Score && gate.value >= strictest->value)))
            strictest = gate;
    }
    return strictest;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

GateSlider::GateSlider(Document& document, Gate::Kind kind, const QString& nameEnding,
                       std::function<bool()> applies)
    : document_(document),
      kind_(kind),
      applies_(std::move(applies)),
      field_(new ValueField(document, (kind == Gate::Kind::Score ? "score" : "overlap") + nameEnding)) {
    field_->setSlider(Range{0, 1}, false);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 12, 0);
    row->addWidget(makeLabel(kind == Gate::Kind::Score ? "Score" : "IoU", "muted"));
    row->addWidget(field_, 1);
    setMaximumWidth(250);
    connect(field_, &ValueField::entered, this, [this](const QString& text) {
        bool isNumber = false;
        const double value = text.toDouble(&isNumber);
        if (gate_ && isNumber && value >= 0 && value <= 1)
            document_.applySettings("Change " + qt(gate_->label), {{gate_->target, settingText(value)}});
        refresh();
    });
    connect(&document, &Document::viewChanged, this, &GateSlider::refresh);
    hide();
}

void GateSlider::refresh() {
    // In mid-drag it keeps to its gate, although another may have become the strictest.
    const std::optional<Gate> strictest =
        applies_() ? strictestGate(document_.experiment(), kind_) : std::nullopt;
    if (field_->isDragged() && strictest && gate_ && strictest->target != gate_->target) return;
    gate_ = strictest;
    setVisible(gate_.has_value());
    if (!gate_) return;
    field_->showValue(qt(settingText(gate_->value)));
    setToolTip(plainTip(qt(gate_->target)));
}

} // namespace loupe
