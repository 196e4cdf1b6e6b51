#include "engine/graph/steps.h"

namespace loupe {

Attributes attributesOf(const Step& step) {
    return opOf(step).resolve(step.attrs, step.like);
}

Attributes attributesOf(const Step& step, const std::function<Tensor(const Reference&)>& tensorAt) {
    Settings own = step.attrs;
    for (const Attribute& attribute : opOf(step).attributes) {
        const auto wire = step.inputs.find(attribute.name);
        if (attribute.wirable && wire != step.inputs.end())
            own[attribute.name] = settingIn(tensorAt(wire->second), attribute);
    }
    return opOf(step).resolve(own, step.like);
}

bool hasRole(const Step* step, OpRole role) {
    return step && opOf(*step).role == role;
}

bool givesIndices(const Step& step) {
    return keepsBoxes(step) || hasRole(&step, OpRole::ListsIndices);
}

bool passesValuesThrough(const Step& step) {
    return hasRole(&step, OpRole::Converts) || hasRole(&step, OpRole::Reshapes);
}

bool lowersScores(const Step& step) {
    return keepsBoxes(step) && opOf(step).boxes.lowersScores(step);
}

bool variesByFramework(const Step& step) {
    return opOf(step).variesByFramework || lowersScores(step);
}

std::optional<Reference> mainSource(const Step& step) {
    // A condition only steers, unless it is all that the step reads.
    std::optional<Reference> condition;
    for (const Port& port : signatureOf(step).ports) {
        const auto wire = step.inputs.find(port.name);
        if (wire == step.inputs.end() || port.role == PortRole::Model) continue;
        if (port.role != PortRole::Condition) return wire->second;
        condition = wire->second;
    }
    return condition;
}

} // namespace loupe
