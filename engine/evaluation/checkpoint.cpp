#include "engine/evaluation/checkpoint.h"

#include <cstring>
#include <ranges>
#include <set>

#include "engine/analysis/runs.h"
#include "engine/evaluation/detector_run.h"
#include "engine/tensor/statistics.h"

namespace loupe::evaluation {
namespace {

std::string inputNameFor(std::size_t place) {
    return fmt::format("checkpoint {}", place);
}

Tensor rowsOf(const Tensor& tensor, const std::vector<Index>& rows) {
    Shape shape = tensor.shape();
    const Index rowBytes = elementCount(shape, 1) * sizeOf(tensor.dtype());
    shape[0] = std::ssize(rows);
    const Buffer picked = allocateFor(tensor.dtype(), shape);
    for (Index i = 0; i < shape[0]; ++i)
        std::memcpy(picked.as<char>() + i * rowBytes, tensor.values<char>().data() + rows[i] * rowBytes,
                    rowBytes);
    return {tensor.dtype(), shape, picked};
}

/// Returns the steps with a gate behind the last network, and all that follow from them.
std::set<std::string> stepsFromGates(const Experiment& experiment) {
    std::set<std::string> names;
    for (const Step& step : experiment.steps) {
        if (hasRole(&step, OpRole::RunsNetwork)) names.clear();
        const auto follows = [&](const auto& input) { return names.contains(input.second.name); };
        const auto gates = opOf(step).gates.list;
        if ((gates && !gates(experiment, step).empty()) || keepsBoxes(step) ||
            &step == &experiment.steps.back() || std::ranges::any_of(step.inputs, follows))
            names.insert(step.name);
    }
    return names;
}

} // namespace

std::size_t bytesIn(const Checkpoint& checkpoint) {
    std::size_t bytes = 0;
    for (const auto& [reference, tensor] : checkpoint) bytes += tensor.buffer().bytes();
    return bytes;
}

std::optional<Tail> Tail::of(const Experiment& whole, const Reference& result) {
    const Experiment experiment = leadingTo(whole, result.name);
    if (!hasRole(experiment.findStep(result.name), OpRole::ListsBoxes) ||
        std::ranges::none_of(experiment.steps,
                             [](const Step& step) { return hasRole(&step, OpRole::RunsNetwork); }))
        return std::nullopt;
    const std::set<std::string> names = stepsFromGates(experiment);
    Tail tail;
    std::set<std::string> readByHead;
    for (Step step : experiment.steps) {
        const bool isInTail = names.contains(step.name);
        for (auto& [port, source] : step.inputs) {
            const Input* input = experiment.findInput(source.name);
            if (isInTail && input && input->source.literal) {
                if (!tail.tail_.findInput(input->name)) tail.tail_.inputs.push_back(*input);
                continue;
            }
            if (names.contains(source.name)) continue;
            readByHead.insert(source.name);
            if (!isInTail) continue;
            if (std::ranges::count(tail.frontier_, source) == 0) tail.frontier_.push_back(source);
            source = {inputNameFor(std::ranges::find(tail.frontier_, source) - tail.frontier_.begin())};
        }
        (isInTail ? tail.tail_ : tail.head_).steps.push_back(std::move(step));
    }
    std::ranges::copy_if(experiment.inputs, std::back_inserter(tail.head_.inputs),
                         [&](const Input& input) { return readByHead.contains(input.name); });

    const Step* keeper = keeperFeeding(experiment, experiment.steps.back());
    if (!keeper || names.size() != 2) return tail;
    for (const char* port : {"scores", "boxes", "classes"}) {
        if (!keeper->inputs.contains(port)) continue;
        if (std::ranges::count(tail.frontier_, keeper->inputs.at(port)) == 0) return std::nullopt;
        tail.trimmed_.push_back(keeper->inputs.at(port));
    }
    tail.canResume_ =
        std::ranges::any_of(opOf(*keeper).gates.list(experiment, *keeper), [](const Gate& gate) {
            return gate.kind == Gate::Kind::Score && static_cast<float>(gate.value) >= lowestCandidateScore;
        });
    return tail;
}

Checkpoint Tail::checkpointIn(const RunResult& run) const {
    Checkpoint checkpoint;
    for (const Reference& reference : frontier_) checkpoint[reference] = *run.find(reference);
    if (!isTrimmed() || checkpoint.at(trimmed_[0]).rank() != 1) return checkpoint;
    std::vector<double> scores(checkpoint.at(trimmed_[0]).size());
    readNumbers(checkpoint.at(trimmed_[0]), 0, 1, scores);
    std::vector<Index> rows;
    for (Index row = 0; row < std::ssize(scores); ++row) {
        if (static_cast<float>(scores[row]) >= lowestCandidateScore) rows.push_back(row);
    }
    for (const Reference& reference : trimmed_) checkpoint[reference] = rowsOf(*run.find(reference), rows);
    return checkpoint;
}

Experiment Tail::resumedFrom(const Checkpoint& checkpoint) const {
    Experiment experiment = tail_;
    for (std::size_t i = 0; i < frontier_.size(); ++i)
        experiment.inputs.push_back({inputNameFor(i), {.literal = checkpoint.at(frontier_[i])}});
    return experiment;
}

} // namespace loupe::evaluation
