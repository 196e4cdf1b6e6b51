#include "engine/analysis/setting_changes.h"

#include <fmt/ranges.h>

#include "engine/analysis/quoting.h"
#include "engine/edit/overrides.h"
#include "engine/io/json.h"
#include "kernels/error.h"

namespace loupe {

Experiment withSettings(Experiment experiment, const SettingChanges& changes) {
    // Checking after each names the one at fault, but would make a change to every step of a chain quadratic.
    const bool areFew = changes.size() <= 8;
    for (const SettingChange& change : changes) {
        within(change.text(), [&] {
            applySettingUnchecked(experiment, change.target, change.value);
            if (areFew) validate(experiment);
        });
    }
    if (!areFew) validate(experiment);
    return experiment;
}

std::string changesJson(const SettingChanges& changes) {
    Words members;
    for (const auto& [target, value] : changes) {
        members.push_back(
            fmt::format("{}: {}", jsonString(target),
                        value.empty() || value == "null" ? "null" : settingJson(parseSetting(value))));
    }
    return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string changesAsFlags(const SettingChanges& changes) {
    Words flags;
    for (const SettingChange& change : changes) flags.push_back("--set " + quotedForShell(change.text()));
    return fmt::format("{}", fmt::join(flags, " "));
}

} // namespace loupe
