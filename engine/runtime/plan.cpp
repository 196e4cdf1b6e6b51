#include "engine/runtime/plan.h"

#include <ranges>

#include "engine/graph/history.h"

namespace loupe {
namespace {

std::set<std::string_view> namesNeededBy(const RunRequest& request) {
    std::set<std::string_view> needed;
    for (const Reference& reference : request.wanted) needed.insert(reference.name);
    for (const Step& step : request.experiment.steps | std::views::reverse) {
        if (request.alsoReport == AlsoReport::Everything) needed.insert(step.name);
        if (!needed.contains(step.name)) continue;
        for (const auto& [port, source] : step.inputs) needed.insert(source.name);
    }
    if (request.alsoReport != AlsoReport::Nothing) {
        for (const Input& input : request.experiment.inputs) needed.insert(input.name);
    }
    return needed;
}

std::vector<const Step*> gradientPathOf(const Experiment& experiment, const Step& step) {
    if (!opOf(step).readsHistory || !step.inputs.contains("of") || !step.inputs.contains("wrt")) return {};
    return stepsBetween(experiment, step.inputs.at("wrt"), step.inputs.at("of"));
}

void linkToSources(Plan& plan, std::size_t place) {
    PlannedNode& node = plan.nodes[place];
    std::set<std::size_t> sources;
    const auto readInputsOf = [&](const Step& step) {
        for (const auto& [port, reference] : step.inputs) {
            sources.insert(plan.places.at(reference.name));
            plan.nodes[plan.places.at(reference.name)].outputs.insert(reference.output);
        }
    };
    readInputsOf(*node.step);
    for (const Step* passed : node.path) {
        readInputsOf(*passed);
        sources.insert(plan.places.at(passed->name));
        for (const ExtraOutput& output : signatureOf(*passed).extraOutputs) {
            if (output.neededForGradient)
                plan.nodes[plan.places.at(passed->name)].outputs.insert(output.name);
        }
    }
    node.sources.assign(sources.begin(), sources.end());
    for (const std::size_t source : sources) plan.nodes[source].lastReader = place;
}

} // namespace

Plan::Plan(const RunRequest& request) {
    const Experiment& experiment = request.experiment;
    const std::set<std::string_view> needed = namesNeededBy(request);
    const auto add = [&](PlannedNode node) {
        node.lastReader = places[node.name()] = nodes.size();
        nodes.push_back(std::move(node));
    };
    for (const Input& input : experiment.inputs) {
        if (needed.contains(input.name)) add({.input = &input});
    }
    for (const Step& step : experiment.steps) {
        if (!needed.contains(step.name)) continue;
        add({.step = &step, .path = gradientPathOf(experiment, step)});
        linkToSources(*this, nodes.size() - 1);
    }
    for (PlannedNode& node : nodes) {
        node.outputs.insert("");
        node.workingOutputs = node.outputs;
    }
    for (const Reference& reference : request.wanted) {
        if (!places.contains(reference.name)) continue;
        PlannedNode& node = nodes[places.at(reference.name)];
        node.wanted = true;
        if (reference.output.empty() || (node.step && signatureOf(*node.step).hasOutput(reference.output)))
            node.outputs.insert(reference.output);
    }
}

} // namespace loupe
