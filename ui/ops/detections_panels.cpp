#include "engine/ops/detections/facts.h"
#include "ui/forms/gate_slider.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

template <Gate::Kind kind>
QWidget* makeGateSlider(const ToolContext& context) {
    return new GateSlider(context.document, kind, "Gate", [context] {
        return context.serves(context.document.selectedStep()) && showsSubject(context.document.view().kind);
    });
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
