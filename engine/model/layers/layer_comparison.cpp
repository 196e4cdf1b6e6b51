#include "engine/model/layers/layer_comparison.h"

#include <algorithm>

#include "engine/analysis/runs.h"
#include "engine/model/layers/collapse.h"
#include "engine/model/layers/other_model.h"
#include "engine/model/whole_model.h"
#include "engine/runtime/network_step.h"
#include "engine/runtime/session.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

std::pair<LayerProbe, LayerProbe> probesFor(const Executor& executor, const Experiment& experiment,
                                            const RunSettings& settings, const Source& other,
                                            const std::stop_token& stop) {
    RunRequest request{experiment, settings};
    const auto fed = wireModelInputs(request.experiment);
    for (const auto& [tensor, source] : fed) request.wanted.push_back(source);
    const RunResult result = executor.run(request, stop);
    const Step* network = networkStepOf(experiment);
    const RuntimeChoice choice =
        runtimeChoiceOf(attributesOf(network ? *network : networkStep("", {}, {}, {})), settings);
    LayerProbe ours{executor.session().networks(),
                    runnableModel(executor, modelInputOf(experiment)->source, stop),
                    {},
                    choice,
                    stop};
    LayerProbe theirs{ours.networks, runnableModel(executor, other, stop), {}, choice, stop};
    for (const auto& [tensor, source] : fed) {
        const Tensor& value =
            ours.inputs.emplace_back(tensor, requireTensor(request.experiment, result, source)).second;
        const std::optional<std::string> name = inputCounterpart(*ours.model, *theirs.model, tensor);
        const DeclaredTensor* declared = name ? theirs.model->findInput(*name) : nullptr;
        if (name)
            theirs.inputs.emplace_back(
                *name, declared && declared->dtype ? floatsAs(*declared->dtype, value) : value);
    }
    return {ours, theirs};
}

} // namespace

LayerComparison compareLayers(const Executor& executor, const Experiment& experiment,
                              const RunSettings& settings, const Source& other, const JobControl& control) {
    const auto [ours, theirs] = probesFor(executor, experiment, settings, other, control.stop);
    const std::vector<LayerPair> pairs = pairLayers(*ours.model, *theirs.model);
    // Each side's tensors are held by the runtime, in shared memory and here.
    const std::size_t batchBytes = std::min<std::size_t>(memoryBudget() / 8, 128 << 20);
    LayerComparison comparison;
    std::vector<MeasuredLayer> measured;
    Index unlike = 0;
    for (std::size_t first = 0, count = 4; first < pairs.size();) {
        reportFraction(control, static_cast<double>(first) / static_cast<double>(pairs.size()));
        const std::span batch(pairs.data() + first, std::min(count, pairs.size() - first));
        std::vector<LayerTap> ourTaps, theirTaps;
        for (const LayerPair& pair : batch) {
            ourTaps.push_back(pair.ours);
            theirTaps.push_back(pair.theirs);
        }
        const std::vector<Tensor> here = within("here", [&, &probe = ours] { return probe.read(ourTaps); }),
                                  there =
                                      within("there", [&, &probe = theirs] { return probe.read(theirTaps); });
        std::size_t largestBytes = 1;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            largestBytes = std::max(largestBytes, here[i].buffer().bytes());
            if (!isFloat(here[i].dtype()) || here[i].size() == 0) continue;
            if (!isFloat(there[i].dtype()) || here[i].shape() != there[i].shape()) {
                ++unlike;
                continue;
            }
            const Statistics range = statisticsOf(here[i], control.stop);
            measured.push_back(
                {batch[i], decibelsBetween(here[i], there[i]), std::max(-range.lowest, range.highest)});
            comparison.layers.push_back({batch[i].name, batch[i].ours.node->op, measured.back().decibels});
        }
        first += batch.size();
        // Sizes are known only once they are seen, so a batch grows by no more than they allow, and
        // gradually.
        count = std::clamp<std::size_t>(batchBytes / largestBytes, 1, 4 * count);
    }
    comparison.collapse = collapseAmong(measured, ours, theirs);
    if (measured.empty())
        comparison.notes.emplace_back("No layer could be paired by name, so none was compared.");
    if (unlike > 0)
        comparison.notes.push_back(fmt::format("{} another shape or dtype there, and no ratio.",
                                               counted(unlike, "layer has", "layers have")));
    if (std::ranges::any_of(measured, [](const MeasuredLayer& layer) { return layer.pair.followsRanking; }))
        comparison.notes.emplace_back(
            "Layers after a ranking may only be in another order, so no collapse is sought among them.");
    return comparison;
}

} // namespace loupe
