#include "engine/graph/history.h"

#include <algorithm>
#include <utility>

#include "engine/op_api/tensor_math.h"
#include "kernels/error.h"

namespace loupe {
namespace {

std::optional<Tensor> gradientFor(Launcher& launcher, const StepRun& run, const std::string& output,
                                  const Tensor& incoming, const std::string& port) {
    if (!run.op->gradient || !(output.empty() || signatureOf(*run.step).findOutput(output)->differentiable))
        return std::nullopt;
    if (signatureOf(*run.step).findPort(port)->role == PortRole::AttributeValue) return std::nullopt;
    Backward back({launcher, run.attrs, run.inputs}, run.outputs, output, incoming, port);
    const std::optional<Tensor> gradient = run.op->gradient(back);
    if (!gradient) return std::nullopt;
    const Tensor& input = run.inputs.at(port);
    return castTo(launcher, sumTo(launcher, *gradient, input.shape()), floatDTypeOf(input.dtype()));
}

} // namespace

Reference canonical(const Experiment& experiment, Reference reference) {
    if (reference.output == "boxes" && experiment.findInput(reference.name)) reference.output.clear();
    return reference;
}

std::vector<const Step*> stepsBetween(const Experiment& experiment, const Reference& wrt,
                                      const Reference& of) {
    const Reference source = canonical(experiment, wrt);
    std::set<std::string> reached;
    for (const Step& step : experiment.steps) {
        for (const auto& [port, input] : step.inputs) {
            if (reached.contains(input.name) || canonical(experiment, input) == source)
                reached.insert(step.name);
        }
    }
    std::vector<const Step*> steps;
    std::set<std::string> needed{of.name};
    for (auto step = experiment.steps.rbegin(); step != experiment.steps.rend(); ++step) {
        if (!needed.contains(step->name) || !reached.contains(step->name)) continue;
        steps.push_back(&*step);
        for (const auto& [port, input] : step->inputs) needed.insert(input.name);
    }
    std::ranges::reverse(steps);
    return steps;
}

History::History(const Experiment& experiment, const Reference& wrt, const Reference& of,
                 std::vector<const StepRun*> runs)
    : experiment_(experiment),
      wrt_(canonical(experiment, wrt)),
      of_(canonical(experiment, of)),
      runs_(std::move(runs)) {}

Tensor History::backpropagate(Launcher& launcher, const Tensor& seed, const TensorSpec& result) const {
    std::set<std::string> onPath;
    for (const StepRun* run : runs_) onPath.insert(run->step->name);

    std::map<std::string, Tensors> gradients{{of_.name, {{of_.output, seed}}}};
    const Step* stopper = nullptr;
    for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
        const Step& step = *(*run)->step;
        for (const auto& [output, incoming] : std::exchange(gradients[step.name], {})) {
            for (const auto& [port, reference] : step.inputs) {
                const Reference input = canonical(experiment_, reference);
                if (input != wrt_ && !onPath.contains(input.name)) continue;
                const std::optional<Tensor> gradient = gradientFor(launcher, **run, output, incoming, port);
                if (!gradient) {
                    stopper = &step;
                    continue;
                }
                const auto [sum, isFirst] = gradients[input.name].emplace(input.output, *gradient);
                if (!isFirst) sum->second = combine(launcher, Binary::Add, sum->second, *gradient);
            }
        }
    }

    const Tensors& arrived = gradients[wrt_.name];
    if (arrived.contains(wrt_.output)) return arrived.at(wrt_.output);
    if (stopper) {
        const bool canPass = opOf(*stopper).findAttribute("straight_through") != nullptr;
        const auto* hint = canPass ? " Set straight_through on it to let the gradient pass." : "";
        launcher.raise("gradient-stopped",
                       fmt::format("The gradient is zero: step {} ({}) stops it on its way from {} to {}.{}",
                                   stopper->name, stopper->op, of_.text(), wrt_.text(), hint));
    } else {
        launcher.raise("gradient-no-path", fmt::format("The gradient is zero: {} does not depend on {}.",
                                                       of_.text(), wrt_.text()));
    }
    return Tensor::zeros(result.dtype, result.shape);
}

} // namespace loupe
