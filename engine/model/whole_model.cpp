#include "engine/model/whole_model.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/edit/edits.h"
#include "engine/runtime/fingerprint.h"
#include "engine/runtime/network_step.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

std::vector<double> allNumbersOf(const Tensor& tensor) {
    std::vector<double> numbers(tensor.size());
    readNumbers(tensor, 0, 1, numbers);
    return numbers;
}

/// Returns how they differ, or nothing. `lastBit` is that of the narrowest float on the way.
std::string differenceText(const Tensor& ours, const Tensor& theirs, double lastBit) {
    if (ours.spec() != theirs.spec())
        return fmt::format("it is {} here, and {} there", specText(ours.spec()), specText(theirs.spec()));
    std::vector<double> here = allNumbersOf(ours), there = allNumbersOf(theirs);
    const Statistics range = statisticsOf(theirs);
    const double tolerance = isFloat(ours.dtype())
                                 ? std::max(1e-4, 8 * lastBit) * std::max({1.0, -range.lowest, range.highest})
                                 : 0;
    const auto agree = [&](double a, double b) {
        return a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b));
    };
    const auto [mine, other] = std::ranges::mismatch(here, there, agree);
    if (mine == here.end()) return {};
    const std::string first =
        fmt::format("element {} is {:.6g} here, and {:.6g} there", mine - here.begin(), *mine, *other);
    // Scores that differ in their last bit may rank the other way round, which only reorders rows.
    for (std::vector<double>* numbers : {&here, &there})
        std::ranges::sort(*numbers, [](double a, double b) { return std::is_lt(std::strong_order(a, b)); });
    return std::ranges::equal(here, there, agree) ? "" : first;
}

} // namespace

std::string digestOfGraphSteps(const Experiment& experiment, const OpenedModel& notes) {
    std::map<std::string, std::string> digests;
    for (const auto& [tensor, source] : notes.inputs) digests[source.name] = tensor;
    for (const Input& input : experiment.inputs) {
        if (input.source.literal)
            digests.try_emplace(input.name, Fingerprint().add(*input.source.literal).finish());
    }
    for (const Step& step : experiment.steps) {
        Fingerprint fingerprint;
        fingerprint.add(step.op).add(step.like);
        for (const auto& [name, value] : step.attrs) {
            // These change where the network runs or how boxes are drawn, and not what the graph computes.
            const bool swapsAxes =
                name == "box_format" && (value == Setting("xyxy") || value == Setting("yxyx"));
            if (!hasRole(&step, OpRole::RunsNetwork) && !swapsAxes)
                fingerprint.add(name).add(settingText(value));
        }
        for (const auto& [port, source] : step.inputs) {
            // To show an early layer, the network is also given the model's own inputs.
            const bool isModelInput = std::ranges::count(notes.inputs | std::views::values, source) > 0;
            if (!isModelInput || !hasRole(&step, OpRole::RunsNetwork))
                fingerprint.add(port).add(digests[source.name]).add(source.output);
        }
        digests.try_emplace(step.name, fingerprint.finish());
    }
    Fingerprint whole;
    for (const auto& [tensor, output] : notes.outputs) whole.add(digests[output.name]);
    return whole.finish();
}

const Input* modelInputOf(const Experiment& experiment) {
    return experiment.model ? experiment.findInput(experiment.model->input) : nullptr;
}

const Step* networkStepOf(const Experiment& experiment) {
    const auto found = std::ranges::find_if(
        experiment.steps, [](const Step& step) { return hasRole(&step, OpRole::RunsNetwork); });
    return found == experiment.steps.end() ? nullptr : &*found;
}

std::vector<std::pair<std::string, Reference>> wireModelInputs(Experiment& experiment) {
    if (!modelInputOf(experiment)) fail("this experiment holds no model; start one with 'new model'");
    std::vector<std::pair<std::string, Reference>> inputs = experiment.model->inputs;
    for (const auto& [tensor, source] : inputs) validate(experiment, source);
    for (const auto& [tensor, value] : experiment.model->constants)
        inputs.emplace_back(tensor, Reference{addInput(experiment, plainName(tensor), {.literal = value})});
    return inputs;
}

std::vector<Finding> differencesFromRuntime(const Executor& executor, const Experiment& experiment,
                                            const RunSettings& settings, const std::stop_token& stop) try {
    if (!modelInputOf(experiment) ||
        digestOfGraphSteps(experiment, *experiment.model) != experiment.model->digest)
        return {};
    const OpenedModel& notes = *experiment.model;
    const Step* network = networkStepOf(experiment);
    RunRequest request{experiment, settings};
    Words tensors;
    bool hasOwnSteps = false;
    for (const auto& [tensor, output] : notes.outputs) {
        tensors.push_back(tensor);
        request.wanted.push_back(output);
        const Step* step = experiment.findStep(output.name);
        hasOwnSteps |= !step || !network || !passesValuesThrough(*step) ||
                       mainSource(*step).value_or(Reference{}).name != network->name;
    }
    if (!hasOwnSteps && network->inputs.size() == notes.inputs.size() + 1 &&
        std::ranges::all_of(notes.inputs, [&](const auto& input) {
            return std::ranges::count(attributesOf(*network).names("inputs"), input.first) > 0;
        }))
        return {};
    // A network that has failed is not made to fail again.
    if (!executor.run(request, stop).missing.empty()) return {};

    const auto inputs = wireModelInputs(request.experiment);
    const std::string whole = addStep(
        request.experiment,
        networkStep("whole_model", {notes.input}, inputs, tensors, network ? network->attrs : Settings{}));
    const Words outputs = plainNames(tensors);
    for (const std::string& output : outputs) request.wanted.push_back({whole, output});
    const RunResult result = executor.run(request, stop);
    if (!result.missing.empty()) return {};

    const bool hasHalves = std::ranges::any_of(
        result.reports, [](const auto& report) { return isNarrowFloat(report.second.spec.dtype); });
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const Reference& ours = notes.outputs[i].second;
        const std::string difference =
            differenceText(*result.find(ours), *result.find({whole, outputs[i]}), hasHalves ? 0x1p-10 : 0);
        if (difference.empty()) continue;
        findings.push_back({"differs-from-runtime", ours.name,
                            fmt::format("{} gives another {} when it runs the whole graph: {}.",
                                        result.reports.at(whole).note, tensors[i], difference)});
    }
    return findings;
} catch (const Error&) {
    return {};
}

} // namespace loupe
