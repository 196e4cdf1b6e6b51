#include "engine/analysis/findings/fed_range.h"

#include <algorithm>

#include "engine/model/recipes.h"
#include "engine/tensor/statistics.h"

namespace loupe {

std::optional<DetailedFinding> fedRangeFinding(const Executor& executor, const Experiment& experiment,
                                               const RunSettings& settings, const std::stop_token& stop) {
    const Reference fed{"fed"};
    if (!experiment.model || experiment.model->expectedValues.empty() || !experiment.findStep(fed.name))
        return std::nullopt;
    const std::optional<std::pair<double, double>> expected = rangeUnder(experiment.model->expectedValues);
    const RunResult result = executor.run({experiment, settings, {fed}}, stop);
    if (!expected || !result.find(fed) || !isReal(result.find(fed)->dtype())) return std::nullopt;
    const auto [low, high] = *expected;
    const Statistics values = statisticsOf(*result.find(fed), stop);
    // A cubic resize overshoots a little, and a dark photo is no mistake.
    const double margin = 0.15 * (high - low), spread = values.highest - values.lowest;
    const bool isOutside = values.lowest < low - margin || values.highest > high + margin;
    if (!isOutside && !(spread > 0 && spread < 0.03 * (high - low))) return std::nullopt;

    DetailedFinding finding{
        {"fed-out-of-range", fed.name,
         fmt::format("It runs from {:.3g} to {:.3g}, where the model's recipe expects {:.3g} to {:.3g}. {}",
                     values.lowest, values.highest, low, high,
                     isOutside ? "The pixels may lack a division by 255, or have another mean."
                               : "The pixels may have been divided by 255 once too often.")},
        1,
        fed};
    finding.spoilsResult = true;
    if (!hasRole(experiment.findStep(fed.name), OpRole::Normalises)) return finding;
    finding.fix = {"Feed the expected range"};
    for (const auto& [target, value] : experiment.model->expectedValues)
        finding.fix->settings.push_back({target, value});
    return finding;
}

} // namespace loupe
