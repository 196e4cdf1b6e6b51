#pragma once

#include "engine/analysis/trials.h"

// What is probably wrong with a run.
namespace loupe {

struct FindingFix {
    /// "Saturate", "Use the filter as a mask".
    std::string label;
    /// For withSettings.
    SettingChanges settings;
};

struct DetailedFinding : Finding {
    static constexpr std::size_t mostElements = 1000;

    /// How many elements, boxes or transfers it is about; 1 if it is about the step as a whole.
    Index count = 1;
    /// What a click shows. For an nms step's own name, the elements are boxes, indexed as the scores are.
    Reference tensor;
    /// The first of them, as flat indices. Empty if it is about the whole.
    std::vector<Index> elements;
    std::optional<FindingFix> fix;
};

/// Everything in `run.findings` and what a closer look at the tensors adds, in the order of the steps.
/// `run` is what `executor` just gave for this experiment, so its results are cached. Throws Cancelled.
std::vector<DetailedFinding> findingsOf(Executor& executor, const Experiment& experiment,
                                        const RunSettings& settings, const RunResult& run,
                                        const std::stop_token& stop = {});

} // namespace loupe
