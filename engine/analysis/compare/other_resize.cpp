#include "engine/analysis/compare/other_resize.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/relations/resizes.h"
#include "engine/tensor/statistics.h"

namespace loupe {

RelationChain relateByOtherResize(const Executor& executor, const Experiment& experiment,
                                  const RunSettings& settings, const Reference& reference,
                                  const UserResult& theirs, const std::stop_token& stop) {
    // Beyond this the two are different pictures, and below that they differ by rounding alone.
    constexpr double mostUnlike = 0.6, leastUnlike = 1e-9;
    const auto steps = experiment.steps | std::views::reverse;
    const auto resize = std::ranges::find_if(steps, [](const Step& step) {
        return opOf(step).findAttribute("nearest_rule") || hasRole(&step, OpRole::RunsNetwork);
    });
    if (resize == steps.end() || hasRole(&*resize, OpRole::RunsNetwork) || theirs.detections() ||
        !theirs.boxReadings().empty())
        return {};
    const Executor trials = executor.forTrials();
    const auto resultUnder = [&](const SettingChanges& changes) {
        const RunResult result = trials.run({withSettings(experiment, changes), settings, {reference}}, stop);
        return result.find(reference) ? *result.find(reference) : Tensor();
    };
    double least = unlikenessOf(resultUnder({}), theirs.tensor());
    if (least > mostUnlike) return {};
    const relations::Resizer* best = nullptr;
    for (const relations::Resizer& resizer : relations::knownResizers()) {
        if (least < leastUnlike) break;
        const double unlikeness =
            unlikenessOf(resultUnder(relations::changesToResizer(*resize, resizer)), theirs.tensor());
        if (unlikeness < least) std::tie(least, best) = std::pair(unlikeness, &resizer);
    }
    if (!best) return {};

    const Relation link = relations::resizeRelation(*best);
    const SettingChanges changes = relations::changesToResizer(*resize, *best);
    const Tensor ours = resultUnder(changes);
    RelatedTensor wanted = theirs.related();
    const Statistics range = statisticsOf(wanted.tensor, stop);
    wanted.precision.absolute += 2 * link.outputSlack * std::max(range.highest, -range.lowest);
    const bool agrees = !differenceOf(ours, wanted.tensor,
                                      {wanted.precision.absolute, wanted.precision.relative + 1e-6}, stop)
                             .differs();
    RelationChain chain = agrees ? RelationChain{} : relateTensors(executor, {ours}, wanted, stop);
    if (!agrees && (chain.empty() || chain.startsThere || chain.links.size() == RelationChain::longest))
        return {};
    chain.links.insert(chain.links.begin(), link);
    chain.settings = changes;
    return chain;
}

} // namespace loupe
