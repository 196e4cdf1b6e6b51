#pragma once

#include <string>
#include <vector>

#include "engine/graph/experiment.h"

namespace loupe {

/// These are the two halves of `--set TARGET=VALUE`, as applySetting takes them.
struct SettingChange {
    std::string target;
    std::string value;

    std::string text() const { return target + '=' + value; }
    auto operator<=>(const SettingChange&) const = default;
};

using SettingChanges = std::vector<SettingChange>;

/// Throws Error.
Experiment withSettings(Experiment experiment, const SettingChanges& changes);

/// Returns text such as `{"kept.like": "tfjs"}`.
std::string changesJson(const SettingChanges& changes);

/// Returns text such as `--set kept.like=tfjs`, quoted for a shell where that is needed.
std::string changesAsFlags(const SettingChanges& changes);

} // namespace loupe
