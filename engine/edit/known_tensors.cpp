#include "engine/edit/known_tensors.h"

#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {

const Tensor* knownTensor(const Experiment& experiment, const Reference& reference, const RunResult& known) {
    const Input* input = experiment.findInput(reference.name);
    return input && input->source.literal && reference.output.empty() ? &*input->source.literal
                                                                      : known.find(reference);
}

std::optional<std::string> objectionTo(const Experiment& experiment, const Step& step,
                                       const RunResult& known) {
    const Op& op = opOf(step);
    InputSpecs specs;
    for (const auto& [port, source] : step.inputs) {
        const Tensor* tensor = knownTensor(experiment, source, known);
        if (!tensor) return std::nullopt;
        specs[port] = tensor->spec();
    }
    for (const Port& port : signatureOf(step).ports) {
        if (!port.optional && !specs.contains(port.name)) return std::nullopt;
    }
    try {
        op.infer(op.resolve(step.attrs, step.like), specs);
    } catch (const Error& error) {
        return error.what();
    }
    return std::nullopt;
}

} // namespace loupe
