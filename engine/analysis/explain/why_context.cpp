#include "engine/analysis/explain/why_context.h"

#include <algorithm>

#include "engine/graph/history.h"
#include "engine/io/literal.h"

namespace loupe {

Shape broadcastIndex(const Shape& operand, const Shape& at) {
    Shape own(at.end() - std::ssize(operand), at.end());
    for (std::size_t axis = 0; axis < own.size(); ++axis) own[axis] = std::min(own[axis], operand[axis] - 1);
    return own;
}

Tensor oneHot(const Shape& shape, Index flat, double value) {
    const Buffer values = Buffer::zeros(checkedBytes(DType::Float64, shape));
    values.as<double>()[flat] = value;
    return {DType::Float64, shape, values};
}

WhyContext::WhyContext(const Executor& executor, RunRequest request, Explanation& explanation,
                       std::stop_token stop)
    : answer(explanation), executor_(executor), request_(std::move(request)), stop_(std::move(stop)) {}

RunResult WhyContext::fetch(const std::vector<Reference>& references) {
    request_.wanted = references;
    RunResult result = executor_.run(request_, stop_);
    for (const Reference& reference : references) requireTensor(experiment(), result, reference);
    fetched_.insert(result.tensors.begin(), result.tensors.end());
    return result;
}

Tensor WhyContext::tensor(const Reference& reference) {
    if (!fetched_.contains(reference)) fetch({reference});
    return fetched_.at(reference);
}

void WhyContext::checkIndex(const Shape& shape) const {
    const std::string name = answer.element.tensor.text();
    if (at().size() != shape.size()) {
        fail("{} is {}, so it takes {}, got {}", name, shapeText(shape),
             counted(std::ssize(shape), "index", "indices"), at().size());
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (at()[axis] < 0 || at()[axis] >= shape[axis])
            fail("{} is {}, so {} is out of range on axis {}", name, shapeText(shape), at()[axis], axis);
    }
}

Link WhyContext::link(std::string role, const Reference& reference, const Shape& at) {
    const Tensor values = tensor(reference);
    return {std::move(role), {reference, at}, elementText(values, flatIndex(values.shape(), at))};
}

std::string WhyContext::isolatedName(const Reference& reference) {
    return reference.output.empty() ? reference.name : reference.name + '\n' + reference.output;
}

Experiment WhyContext::isolate(const std::vector<const Step*>& steps) {
    std::set<std::string> inside;
    for (const Step* step : steps) inside.insert(step->name);
    std::vector<Reference> read;
    for (const Step* step : steps) {
        for (const auto& [port, reference] : step->inputs) {
            if (!inside.contains(reference.name)) read.push_back(canonical(experiment(), reference));
        }
    }
    if (!std::ranges::all_of(read, [this](const Reference& each) { return fetched_.contains(each); }))
        fetch(read);

    Experiment alone;
    for (const Step* original : steps) {
        Step step = *original;
        step.backend.clear();
        for (auto& [port, reference] : step.inputs) {
            if (inside.contains(reference.name)) continue;
            const Reference outside = canonical(experiment(), reference);
            reference = {isolatedName(outside)};
            if (alone.findInput(reference.name)) continue;
            const bool isModel = signatureOf(step).findPort(port)->role == PortRole::Model;
            const Input* file = isModel ? experiment().findInput(outside.name) : nullptr;
            alone.inputs.push_back(
                {reference.name, file ? file->source : Source{.literal = tensor(outside)}});
        }
        alone.steps.push_back(std::move(step));
    }
    return alone;
}

RunResult WhyContext::tryAside(const Experiment& trial, const std::vector<Reference>& wanted) {
    return trials_.run({trial, {.threads = request_.settings.threads}, wanted}, stop_);
}

Tensor WhyContext::runAside(const Experiment& trial, const Reference& wanted) {
    const RunResult result = tryAside(trial, {wanted});
    if (!result.missing.empty()) throw Error(result.missing.begin()->second);
    return *result.find(wanted);
}

} // namespace loupe
