#include "engine/edit/starters.h"

#include <algorithm>
#include <cmath>

#include "engine/edit/edits.h"
#include "engine/edit/filter_presets.h"
#include "engine/edit/known_tensors.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

Step castOf(const Reference& source) {
    return {
        .name = "floats", .op = "cast", .inputs = {{"x", source}}, .attrs = {{"to", std::string("float32")}}};
}

/// Returns a level that the brighter part of a tensor passes, in three digits.
double brightThreshold(const Tensor* tensor) {
    if (!tensor) return 0;
    const Statistics statistics = sampledStatistics(*tensor);
    const double level =
        std::min(statistics.mean + statistics.deviation / 2, (statistics.mean + statistics.highest) / 2);
    if (!isFloat(tensor->dtype())) return std::floor(level);
    if (level == 0 || !std::isfinite(level)) return 0;
    const double unit = std::pow(10, 2 - std::floor(std::log10(std::abs(level))));
    return std::round(level * unit) / unit;
}

/// Returns `selected`, unless that is a list of boxes or indices and there is an image to use instead.
std::string pictureNear(const Starter& starter, const std::string& selected) {
    const Step* step = starter.experiment.findStep(selected);
    if (!starter.holdsBoxes(selected) &&
        !(step && (givesIndices(*step) || hasRole(step, OpRole::ListsBoxes))))
        return selected;
    for (const Input& input : starter.experiment.inputs) {
        if (starter.known.fileOf(input.name) && !starter.holdsBoxes(input.name)) return input.name;
    }
    return selected;
}

std::string addByPorts(Starter& starter, const Op& op, const std::string& selected) {
    const StarterHooks& hooks = op.starter;
    const std::vector<Port> ports = op.signatureFor({}).ports;
    const bool wantsPicture = std::ranges::any_of(ports, [](const Port& port) {
        return port.role == PortRole::Filter || port.role == PortRole::Condition;
    });
    const Reference source{wantsPicture ? pictureNear(starter, selected) : selected};
    Step step{.name = hooks.stepName.empty() ? op.name : hooks.stepName, .op = op.name};
    if (hooks.prepare) hooks.prepare(starter, step, source);
    step.inputs.try_emplace(ports.front().name, source);

    std::string name = addStep(starter.experiment, step);
    for (const Port& port : signatureOf(step).ports) {
        if (port.optional || step.inputs.contains(port.name)) continue;
        const Reference first = mainSource(step).value();
        const std::optional<TensorSpec> x = starter.specAt(first);
        wireLiteral(
            starter.experiment, name, port.name,
            hooks.literal ? hooks.literal(x) : numberLike(x, brightThreshold(starter.tensorAt(first))));
    }
    return name;
}

} // namespace

const Tensor* Starter::tensorAt(const Reference& reference) const {
    return knownTensor(experiment, reference, known);
}

std::optional<TensorSpec> Starter::specAt(const Reference& reference) const {
    return knownSpec(experiment, reference, known);
}

bool Starter::holdsBoxes(const std::string& name) const {
    return known.fileOf(name) && known.fileOf(name)->kind == FileKind::Boxes;
}

Reference Starter::maskOf(const Reference& source) {
    const std::optional<TensorSpec> spec = specAt(source);
    if (spec && (spec->dtype == DType::Bool || isComplex(spec->dtype))) return source;
    const std::string mask =
        addStep(experiment, {.name = "mask", .op = "greater", .inputs = {{"x", source}}});
    wireLiteral(experiment, mask, "y", numberLike(spec, brightThreshold(tensorAt(source))));
    return {mask};
}

Source numberLike(const std::optional<TensorSpec>& x, double number) {
    return {.literal = Tensor::scalar(x && isReal(x->dtype) ? x->dtype : DType::Float32, number)};
}

std::string addStarter(Experiment& experiment, const Op& op, const std::string& selected,
                       const RunResult& known) {
    if (!experiment.findInput(selected) && !experiment.findStep(selected)) {
        fail("{} needs something to read: open a file first", op.title);
    }
    Starter starter{experiment, known};
    return op.starter.add ? op.starter.add(starter, selected) : addByPorts(starter, op, selected);
}

void usePreset(Experiment& experiment, const std::string& step, const std::string& port,
               std::string_view preset, Index size, const RunResult& known) {
    const std::optional<Reference> source = mainSource(stepNamed(experiment, step));
    const Tensor* x = source ? knownTensor(experiment, *source, known) : nullptr;
    Source filter = presetFilter(preset, size, x && isFloat(x->dtype()) ? x->dtype() : DType::Float32);
    if (x && isInteger(x->dtype()) && isFloat(filter.literal->dtype())) {
        rewire(experiment, step, "x", Reference{addStep(experiment, castOf(*source), step), ""});
    }
    wireLiteral(experiment, step, port, std::move(filter));
}

} // namespace loupe
