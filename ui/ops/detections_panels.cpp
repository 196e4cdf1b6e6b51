#include <QBoxLayout>

#include "engine/graph/steps.h"
#include "engine/op_api/gate.h"
#include "engine/ops/detections/facts.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/document/presenter.h"
#include "ui/forms/form_parts.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

/// Returns the strictest gate of a kind after the network, which is the one that shows.
std::optional<Gate> strictestGate(const Experiment& experiment, Gate::Kind kind) try {
    std::optional<Gate> strictest;
    for (const Step& step : experiment.steps) {
        if (hasRole(&step, OpRole::RunsNetwork)) strictest.reset();
        const auto list = opOf(step).gates.list;
        for (const Gate& gate : list ? list(experiment, step) : std::vector<Gate>{}) {
            if (gate.kind == kind &&
                (!strictest || (kind == Gate::Kind::Score && gate.value >= strictest->value)))
                strictest = gate;
        }
    }
    return strictest;
} catch (const Error&) {
    return std::nullopt;
}

/// Offers one threshold above the result, whichever step it belongs to.
class GateSlider : public QWidget {
public:
    GateSlider(const ToolContext& context, Gate::Kind kind)
        : context_(context),
          kind_(kind),
          field_(new ValueField(context.document, kind == Gate::Kind::Score ? "scoreGate" : "overlapGate")) {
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
                context_.document.applySettings("Change " + qt(gate_->label),
                                                {{gate_->target, settingText(value)}});
            refresh();
        });
        connect(&context.document, &Document::viewChanged, this, &GateSlider::refresh);
        connect(&context.presenter, &Presenter::sceneChanged, this, &GateSlider::refresh);
        hide();
    }

private:
    void refresh() {
        const Document& document = context_.document;
        const bool applies = context_.serves(document.selectedStep()) && showsSubject(document.view().kind);
        // In mid-drag it keeps to its gate, although another may have become the strictest.
        const std::optional<Gate> strictest =
            applies ? strictestGate(document.experiment(), kind_) : std::nullopt;
        if (field_->isDragged() && strictest && gate_ && strictest->target != gate_->target) return;
        gate_ = strictest;
        setVisible(gate_.has_value());
        if (!gate_) return;
        field_->showValue(qt(settingText(gate_->value)));
        setToolTip(plainTip(qt(gate_->target)));
    }

    const ToolContext context_;
    const Gate::Kind kind_;
    ValueField* field_;
    std::optional<Gate> gate_;
};

template <Gate::Kind kind>
QWidget* makeGateSlider(const ToolContext& context) {
    return new GateSlider(context, kind);
}

std::optional<Pick::Answer> objectMeant(const Explanation& explanation) {
    const auto* facts = explanation.factsAs<ops::detections::ObjectFacts>();
    if (!facts || !facts->box) return std::nullopt;
    const auto& [left, top, right, bottom] = facts->box->corners;
    return Pick::Answer{QRectF(QPointF(left, top), QPointF(right, bottom)), !facts->row};
}

} // namespace

OpPanels detectionsPanels() {
    return {.foldsPorts = true,
            .answerArea = objectMeant,
            .tools = {{ToolPlace::AbovePicture, makeGateSlider<Gate::Kind::Score>},
                      {ToolPlace::AbovePicture, makeGateSlider<Gate::Kind::Overlap>}}};
}

} // namespace loupe
