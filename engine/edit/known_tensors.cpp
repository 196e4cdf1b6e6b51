#include "engine/edit/known_tensors.h"

#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {

const Tensor* knownTensor(const Experiment& experiment, const Reference& reference, const RunResult& known) {
    const Input* input = experiment.findInput(reference.name);
    if (input && input->source.literal && reference.output.empty()) return &*input->source.literal;
    if (const Tensor* tensor = known.find(reference)) return tensor;
    const LoadedFile* file = known.fileOf(reference.name);
    return file && reference.output.empty() ? &file->tensor : nullptr;
}

std::optional<TensorSpec> knownSpec(const Experiment& experiment, const Reference& reference,
                                    const RunResult& known) {
    if (const Tensor* tensor = knownTensor(experiment, reference, known)) return tensor->spec();
    const auto report = known.reports.find(reference.name);
    if (!reference.output.empty() || report == known.reports.end() || !report->second.error.empty())
        return std::nullopt;
    return report->second.spec;
}

std::optional<std::string> objectionTo(const Experiment& experiment, const Step& step,
                                       const RunResult& known) {
    const Op& op = opOf(step);
    InputSpecs specs;
    for (const auto& [port, source] : step.inputs) {
        const std::optional<TensorSpec> spec = knownSpec(experiment, source, known);
        if (!spec) return std::nullopt;
        // Only a run knows the value of an attribute that is wired.
        if (op.findAttribute(port) && op.findAttribute(port)->wirable) return std::nullopt;
        specs[port] = *spec;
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
