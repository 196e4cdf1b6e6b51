#pragma once

#include "engine/analysis/diagnose/diagnose.h"

// The searches through a model's pipeline combine suspects, which may add steps as well as change settings.
namespace loupe {

/// This is one thing that the user's code may do otherwise.
struct Suspect {
    Amendment change;
    /// It completes "Your code ...".
    std::string clause;
};
using Suspects = std::vector<Suspect>;

Suspects operator+(Suspects first, const Suspects& second);
Amendment amendmentOf(const Suspects& suspects);

/// Words the settings by their ops' clauses.
Suspect suspectOf(const Experiment& experiment, const SettingChanges& changes);
/// Returns a suspect for each flag, choice and likely number of the step that it does not have.
Suspects rulesOf(const Experiment& experiment, const Step& step);

/// Returns the suspects without each that `stillMatches` can do without.
Suspects withoutNeedless(Suspects suspects, const std::function<bool(const Suspects&)>& stillMatches);
DiagnosisMatch matchOf(const Suspects& suspects);
/// Adds the match unless the list has one that says the same.
void addMatch(std::vector<DiagnosisMatch>& matches, const Suspects& suspects);

} // namespace loupe
