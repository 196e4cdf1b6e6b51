#pragma once

#include "engine/analysis/amendment.h"
#include "engine/analysis/runs.h"

// Findings say what is probably wrong with a run.
namespace loupe {

struct FindingFix {
    /// The label is a command, such as "Saturate" or "Use the filter as a mask".
    std::string label;
    SettingChanges settings;
    std::vector<Insertion> insertions;
};

struct DetailedFinding : Finding {
    static constexpr std::size_t mostElements = 1000;

    /// This counts the elements, boxes or transfers that it is about. It is 1 for the step as a whole.
    Index count = 1;
    /// A click shows this tensor. If it is a step that keeps boxes, the elements are boxes, indexed as the
    /// scores are.
    Reference tensor;
    /// These are the first of them, as flat indices. There are none if it is about the whole.
    std::vector<Index> elements;
    std::optional<FindingFix> fix;
    /// If it is right, the step's whole result is wrong, and not only some of it.
    bool spoilsResult = false;
};

/// Returns everything in `run.findings` and what a closer look at the tensors adds, in the order of the
/// steps. `run` is what `executor` just gave for this experiment, so its results are cached. Throws
/// Cancelled.
std::vector<DetailedFinding> findingsOf(const Executor& executor, const Experiment& experiment,
                                        const RunSettings& settings, const RunResult& run,
                                        const std::stop_token& stop = {});

} // namespace loupe
