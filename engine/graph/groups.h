#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// Consecutive steps with the same `group`, or one step that is in none.
struct StepGroup {
    std::string name;
    /// It covers the places in Experiment::steps from `begin` up to, and not including, `end`.
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Lists the groups in order. Together they cover every step.
std::vector<StepGroup> groupsOf(const Experiment& experiment);
/// Returns the group around a step. Throws Error if there is no such step.
StepGroup groupAround(const Experiment& experiment, std::string_view step);

// These edits throw Error before they change anything.

/// Puts the step, with any group that it is in, into one group with the step or group above.
void groupWithPrevious(Experiment& experiment, std::string_view step);
void renameGroup(Experiment& experiment, std::string_view step, const std::string& name);
void ungroup(Experiment& experiment, std::string_view step);

} // namespace loupe
