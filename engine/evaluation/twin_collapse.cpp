#include "engine/evaluation/twin_collapse.h"

#include "engine/model/layers/layer_comparison.h"

namespace loupe::evaluation {

Remarks collapseOf(const Evaluation& evaluation, const SideRun::Task& task, const Source& twin,
                   const std::stop_token& stop) {
    std::vector<Index> losses(evaluation.truth().size());
    for (const std::size_t place : evaluation.lost) ++losses[evaluation.there.value().missed[place].image];
    const auto image = static_cast<std::size_t>(std::ranges::max_element(losses) - losses.begin());
    const std::string photo = evaluation.truth().nameOf(image).shown();
    try {
        Experiment experiment = task.experiment;
        evaluation.inputs->turnTo(image, experiment);
        const LayerComparison layers = compareLayers(Executor(), experiment, task.settings, twin, {stop});
        if (const auto& collapse = layers.collapse)
            return {.findings = {{"collapse",
                                  fmt::format("On {}, {} collapses at {}. {}", photo, evaluation.thereTitle,
                                              collapse->tensor, collapse->message)}}};
        if (layers.layers.empty()) return {.notes = layers.notes};
        return {.notes = {fmt::format("On {}, no layer of {} loses the signal for good.", photo,
                                      evaluation.thereTitle)}};
    } catch (const Error& error) {
        return {.notes = {fmt::format("The layers cannot be compared: {}", error.what())}};
    }
}

} // namespace loupe::evaluation
