#include "ui/scene/gradient_steps.h"

#include <algorithm>

#include "engine/edit/edits.h"
#include "engine/graph/steps.h"
#include "engine/op_api/op.h"

namespace loupe {

std::vector<Step> gradientSteps(const Experiment& experiment, const std::string& name) {
    const Step* step = experiment.findStep(name);
    if (!step) return {};
    const Op& differentiates = *std::ranges::find(allOps(), OpRole::Differentiates, &Op::role);
    Step gradient{.op = differentiates.name, .inputs = {{"of", {name, ""}}}};
    std::vector<Step> gradients;
    const auto add = [&](const Reference source) {
        const auto repeats = [&](const Step& other) { return other.inputs.at("wrt") == source; };
        if (gradients.size() == 2 || std::ranges::any_of(gradients, repeats)) return;
        gradient.name = unusedName(experiment, fmt::format("gradient {} of {}", gradients.size() + 1, name));
        gradient.inputs["wrt"] = source;
        gradients.push_back(gradient);
    };
    const bool ofItself = !hasRole(step, OpRole::Differentiates);
    if (!ofItself) {
        if (!step->inputs.contains("of") || !step->inputs.contains("wrt")) return {};
        gradient = *step;
        add(step->inputs.at("wrt"));
        step = experiment.findStep(step->inputs.at("of").name);
    }
    if (!step || !opOf(*step).gradient) return gradients;
    const Signature signature = signatureOf(*step);
    std::vector<Reference> numbers;
    for (const Port& port : signature.ports) {
        const auto wire = step->inputs.find(port.name);
        if (wire == step->inputs.end() || port.role == PortRole::Condition) continue;
        // Indices have no gradient, but the boxes and scores that they pick do.
        if (ofItself) gradient.inputs["of"].output = signature.hasOutput(port.name) ? port.name : "";
        const Input* input = experiment.findInput(wire->second.name);
        const bool isNumber = input && input->source.literal && input->source.literal->rank() == 0;
        isNumber ? numbers.push_back(wire->second) : add(wire->second);
    }
    // Where a pane is free, the gradient that reaches the input tells more than that of a typed number.
    if (ofItself && !gradients.empty())
        add(originOf(experiment, gradients.front().inputs.at("wrt"), [](const Step&) { return true; }));
    std::ranges::for_each(numbers, add);
    return gradients;
}

Experiment experimentFor(Experiment experiment, const ViewState& view) {
    if (view.kind != ViewKind::Gradient) return experiment;
    for (Step& gradient : gradientSteps(experiment, view.subject.name))
        experiment.steps.push_back(std::move(gradient));
    return experiment;
}

} // namespace loupe
