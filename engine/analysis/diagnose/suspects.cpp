#include "engine/analysis/diagnose/suspects.h"

#include <algorithm>

#include "engine/analysis/diagnose/wording.h"

namespace loupe {

Suspects operator+(Suspects first, const Suspects& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Amendment amendmentOf(const Suspects& suspects) {
    Amendment all;
    for (const Suspect& suspect : suspects) all = all + suspect.change;
    return all;
}

Suspect suspectOf(const Experiment& experiment, const SettingChanges& changes) {
    const Experiment changed = withSettings(experiment, changes);
    Words clauses;
    for (const SettingChange& change : changes) clauses.push_back(ruleClause(changed, change));
    return {{changes}, listed(clauses, "and")};
}

Suspects rulesOf(const Experiment& experiment, const Step& step) {
    Hypotheses hypotheses;
    addDeclaredRules(hypotheses, step);
    Suspects suspects;
    for (const SettingChanges& changes : hypotheses) suspects.push_back(suspectOf(experiment, changes));
    return suspects;
}

Suspects withoutNeedless(Suspects suspects, const std::function<bool(const Suspects&)>& stillMatches) {
    for (Index i = std::ssize(suspects); i-- > 0;) {
        Suspects fewer = suspects;
        fewer.erase(fewer.begin() + i);
        if (stillMatches(fewer)) suspects = std::move(fewer);
    }
    return suspects;
}

DiagnosisMatch matchOf(const Suspects& suspects) {
    Words clauses;
    for (const Suspect& suspect : suspects) clauses.push_back(suspect.clause);
    const Amendment all = amendmentOf(suspects);
    return {all.settings,
            suspects.empty() ? "The experiment gives this result as it is."
                             : fmt::format("Your code {}.", fmt::join(clauses, "; it also ")),
            all.insertions};
}

void addMatch(std::vector<DiagnosisMatch>& matches, const Suspects& suspects) {
    DiagnosisMatch match = matchOf(suspects);
    if (std::ranges::count(matches, match.because, &DiagnosisMatch::because) == 0)
        matches.push_back(std::move(match));
}

} // namespace loupe
