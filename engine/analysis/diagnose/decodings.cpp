#include "engine/analysis/diagnose/decodings.h"

#include <algorithm>
#include <bit>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/edit/arrangement.h"

namespace loupe {
namespace {

/// With more steps than this, only ones, twos and all of them are left out together.
constexpr std::size_t mostFreelyCombined = 5, mostLeftOut = 12;

std::vector<const Step*> stepsBehind(const DetectorSteps& steps, const char* port) {
    const Experiment before = leadingTo(steps.experiment, steps.gate->inputs.at(port).name);
    std::vector<const Step*> behind = steps.outside;
    std::erase_if(behind, [&](const Step* step) { return !before.findStep(step->name); });
    return behind;
}

std::vector<Suspects> leavingOut(const DetectorSteps& steps, std::vector<const Step*> candidates,
                                 const RunResult& ours) {
    std::erase_if(candidates, [&](const Step* step) { return !canBeLeftOut(*step, ours); });
    candidates.resize(std::min(candidates.size(), mostLeftOut));
    Suspects each;
    for (const Step* step : candidates)
        each.push_back(
            suspectOf(steps.experiment, {changeOf(*step, "bypassed", isBypassed(*step) ? "false" : "true")}));
    std::vector<Suspects> ways;
    for (unsigned chosen = 0, all = (1U << each.size()) - 1; chosen <= all; ++chosen) {
        if (each.size() > mostFreelyCombined && std::popcount(chosen) > 2 && chosen != all) continue;
        Suspects& way = ways.emplace_back();
        for (std::size_t i = 0; i < each.size(); ++i) {
            if ((chosen >> i & 1U) != 0) way.push_back(each[i]);
        }
    }
    std::ranges::stable_sort(ways, {}, &Suspects::size);
    return ways;
}

Insertion functionAt(const Step& step, const char* port, const std::string& op) {
    return {step.name, port, fmt::format("{} of {}", op, step.inputs.at(port).text()),
            [op](StepWriter& writer, const Reference& x) { return writer.apply(op, x); }};
}

} // namespace

DetectorSteps::DetectorSteps(const Experiment& given)
    : experiment(given), listing(given.steps.back()), gate(&listing) {
    Words ends;
    for (const Step& step : experiment.steps) {
        if (hasRole(&step, OpRole::RunsNetwork) || hasRole(&step, OpRole::Normalises))
            ends.push_back(step.name);
    }
    for (const auto& [tensor, output] :
         experiment.model ? experiment.model->outputs : decltype(OpenedModel::outputs){}) {
        if (experiment.findStep(output.name)) ends.push_back(output.name);
    }
    for (const Step& step : experiment.steps) outside.push_back(&step);
    for (const std::string& end : ends) {
        const Experiment inside = leadingTo(experiment, end);
        std::erase_if(outside, [&](const Step* step) { return inside.findStep(step->name) != nullptr; });
    }
    const Reference& scores = listing.inputs.at("scores");
    const Step* source = experiment.findStep(scores.name);
    if (hasRole(source, OpRole::KeepsBoxes) && std::ranges::count(outside, source) > 0) gate = source;
}

bool canBeLeftOut(const Step& step, const RunResult& ours) {
    const std::optional<Reference> source = mainSource(step);
    if (!source || !hasRole(&step, OpRole::Computes)) return false;
    if (isBypassed(step)) return true;
    // A report has only the main output's shape, so a step that reads another is tried to find out.
    return !source->output.empty() ||
           ours.reports.at(step.name).spec.shape == ours.reports.at(source->name).spec.shape;
}

std::vector<Suspects> scoreDecodings(const DetectorSteps& steps, const RunResult& ours) {
    const std::vector<const Step*> behind = stepsBehind(steps, "scores");
    std::vector<Suspects> ways = leavingOut(steps, behind, ours);
    ways.push_back({{{{}, {functionAt(*steps.gate, "scores", "sigmoid")}},
                     "applies a sigmoid to the scores once more"}});
    const Step* last = behind.empty() ? nullptr : behind.back();
    if (!last || last->inputs.size() != 2 || !last->inputs.contains("y") ||
        !steps.experiment.findStep(last->inputs.at("y").name))
        return ways;
    // The score is made of two parts, as objectness and the class's score are.
    const Reference first = last->inputs.at("x"), second = last->inputs.at("y");
    const StepRecipe takeSecond = [second](StepWriter&, const Reference&) { return second; };
    ways.push_back({{{{}, {{steps.gate->name, "scores", second.text() + " in their place", takeSecond}}},
                     fmt::format("scores a box by {} alone", second.text())}});
    ways.push_back({{{{}, {functionAt(*last, "x", "sigmoid"), functionAt(*last, "y", "sigmoid")}},
                     fmt::format("applies a sigmoid to {} and {} once more", first.text(), second.text())}});
    ways.push_back(
        {{{{}, {functionAt(*steps.gate, "scores", "sqrt")}}, "takes the square root of the score"}});
    return ways;
}

std::vector<Suspects> boxDecodings(const DetectorSteps& steps, const RunResult& ours) {
    std::vector<const Step*> behind = stepsBehind(steps, "boxes");
    const std::vector<const Step*> shared = stepsBehind(steps, "scores");
    std::erase_if(behind, [&](const Step* step) { return std::ranges::count(shared, step) > 0; });
    std::vector<Suspects> ways = leavingOut(steps, behind, ours);
    for (const Step* step : behind) {
        for (const Suspect& rule : rulesOf(steps.experiment, *step)) ways.push_back({rule});
    }
    std::ranges::stable_sort(ways, {}, &Suspects::size);
    return ways;
}

} // namespace loupe
