#include "engine/model/graph/tracer.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/runs.h"
#include "engine/io/models/model_graph.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

/// A larger constant would swell the experiment's file, so it is read from the model or computed by a step.
constexpr Index mostWrittenElements = 512;

} // namespace

Tracer::Tracer(Executor executor, RunSettings settings, std::stop_token stop)
    : executor_(std::move(executor)), settings_(std::move(settings)), stop_(std::move(stop)) {}

std::string Tracer::unusedName(const std::string& stem) {
    std::string name = stem;
    int& number = lastNumbers_.try_emplace(stem, 1).first->second;
    while (!reserved_.insert(name).second)
        name = fmt::format("{}{}{}", stem,
                           std::isdigit(static_cast<unsigned char>(stem.back())) != 0 ? "_" : "", ++number);
    return name;
}

Tensors Tracer::evaluate(const Step& step, const TracedPorts& inputs, const Words& outputs,
                         TensorSpec& inferred) const {
    Tensors tensors;
    for (const auto& [port, value] : inputs) tensors[port] = value.tensor;
    // Each port is wired to its own name for now.
    const Attributes attrs = attributesOf(step, [&](const Reference& port) { return tensors.at(port.name); });
    inferred = opOf(step).infer(attrs, specsOf(tensors));
    const std::shared_ptr<Backend> cpu = executor_.session().backends().lendCpu(settings_);
    Launcher launcher({*cpu, *cpu, step.name, stop_});
    Call call({launcher, attrs, tensors}, inferred, {outputs.begin(), outputs.end()}, nullptr);
    opOf(step).run(call);
    return std::move(call.outputs);
}

Traced Tracer::add(const std::string& stem, const std::string& op, const TracedPorts& inputs,
                   const Settings& attrs) {
    return add(stem, op, inputs, attrs, {""}).front();
}

std::vector<Traced> Tracer::add(const std::string& stem, const std::string& op, const TracedPorts& inputs,
                                const Settings& attrs, const Words& outputs) {
    Step step{.op = op, .attrs = attrs};
    if (opOf(step).findFramework(framework)) step.like = framework;
    for (const auto& [port, value] : inputs) step.inputs[port] = {port};
    TensorSpec inferred;
    const Tensors results = evaluate(step, inputs, outputs, inferred);

    const auto values = inputs | std::views::values;
    const bool folds = std::ranges::all_of(values, &Traced::isConstant) &&
                       std::ranges::all_of(outputs, [&](const std::string& output) {
                           return results.at(output).size() <= mostWrittenElements;
                       });
    const Signature signature = signatureOf(step);
    // A limit that the user may drag changes the shape too.
    const bool hasFixedShape = std::ranges::count(inferred.shape, unknownExtent) == 0 &&
                               !opOf(step).gates.changesShape &&
                               std::ranges::all_of(inputs, [&](const auto& input) {
                                   return input.second.hasFixedShape &&
                                          signature.findPort(input.first)->role != PortRole::AttributeValue;
                               });
    std::vector<Traced> traced;
    if (!folds) {
        step.name = *provisional_.insert(unusedName(stem.empty() ? op : stem)).first;
        for (const auto& [port, value] : inputs) step.inputs[port] = place(value, step.name + '_' + port);
        experiment.steps.push_back(step);
    }
    for (const std::string& output : outputs)
        traced.push_back({results.at(output),
                          folds ? std::nullopt : std::optional(Reference{step.name, output}),
                          folds || hasFixedShape});
    return traced;
}

Reference Tracer::place(const Traced& value, const std::string& stem) {
    if (value.at)
        return {renamed_.contains(value.at->name) ? renamed_.at(value.at->name) : value.at->name,
                value.at->output};
    const std::string name = unusedName(value.standsFor.empty() ? stem : plainName(value.standsFor));
    if (value.tensor.size() > mostWrittenElements && !value.storedAs.empty()) {
        experiment.steps.push_back({name, "weights", {{"model", {modelName}}}, {{"tensor", value.storedAs}}});
    } else {
        experiment.inputs.push_back({name, {.literal = value.tensor}});
    }
    return {name};
}

std::vector<Traced> Tracer::fetch(const std::vector<Reference>& references) const {
    const RunResult result = executor_.run({experiment, settings_, references}, stop_);
    std::vector<Traced> traced;
    for (const Reference& reference : references)
        traced.push_back({requireTensor(experiment, result, reference), reference, false});
    return traced;
}

Traced Tracer::name(const Traced& value, const std::string& name) {
    Traced named = value;
    named.at = Reference{name};
    if (!value.at || !value.at->output.empty() || provisional_.erase(value.at->name) == 0) {
        const Reference source = place(value, name + "_value");
        experiment.steps.push_back({name, "identity", {{"x", source}}});
        return named;
    }
    renamed_[value.at->name] = name;
    for (Step& step : experiment.steps) {
        if (step.name == value.at->name) step.name = name;
        for (auto& [port, source] : step.inputs) {
            if (source.name == value.at->name) source.name = name;
        }
    }
    return named;
}

void Tracer::prune(const std::vector<Reference>& kept) {
    std::set<std::string> needed;
    for (const Reference& reference : kept) needed.insert(reference.name);
    for (const Step& step : experiment.steps | std::views::reverse) {
        if (!needed.contains(step.name)) continue;
        for (const auto& [port, source] : step.inputs) needed.insert(source.name);
    }
    std::erase_if(experiment.steps, [&](const Step& step) { return !needed.contains(step.name); });
    std::erase_if(experiment.inputs,
                  [&](const Input& input) { return input.source.literal && !needed.contains(input.name); });
}

} // namespace loupe
