#pragma once

#include "engine/analysis/compare/their_result.h"

// The settings that a diagnosis tries. Each suspect is one idea, which may take several settings.
namespace loupe {

using Suspects = std::vector<SettingChanges>;

/// What the suspects are drawn from: an experiment that leads to `reference`, and a run of it.
struct Evidence {
    const Experiment& experiment;
    const Reference& reference;
    const RunResult& ours;
    const TheirResult& theirs;
};

/// Each framework that would change a step, for that step and then for all at once.
Suspects frameworkSuspects(const Experiment& experiment);
/// One attribute or file option each.
Suspects ruleSuspects(const Evidence& evidence);
/// The limits and the score threshold that their count and their lowest score point to.
Suspects limitSuspects(const Evidence& evidence);

/// If a step fails, as a select does whose condition fits only the rows: each rule that makes it run.
Suspects mendsFor(const Experiment& experiment, const RunSettings& settings, const Reference& reference,
                  const std::stop_token& stop);

/// The scale, shift and format that bring our kept boxes onto theirs, if any does.
std::optional<SettingChanges> fitCoordinates(const Evidence& evidence);

/// Of the numbers strictly between the two, one with the fewest digits, nearest the middle.
double roundestBetween(double low, double high);

} // namespace loupe
