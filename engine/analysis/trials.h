#pragma once

#include "engine/ops/attribute.h"
#include "engine/runtime/executor.h"

// What compare, diagnose, shrink and findings share: changed experiments, and long work on a worker.
namespace loupe {

struct WorkControl {
    std::stop_token stop;
    /// Called on the working thread with the fraction done.
    std::function<void(double)> progress;

    /// Throws Cancelled.
    void advance(double fraction) const;
};

/// The two halves of `--set TARGET=VALUE`, as applySetting takes them.
struct SettingChange {
    std::string target;
    std::string value;

    std::string text() const { return target + '=' + value; }
    auto operator<=>(const SettingChange&) const = default;
};
using SettingChanges = std::vector<SettingChange>;

/// Throws Error.
Experiment withSettings(Experiment experiment, const SettingChanges& changes);
/// `{"kept.like": "tfjs"}`.
std::string changesJson(const SettingChanges& changes);
/// `--set kept.like=tfjs`, quoted for a shell where that is needed.
std::string changesAsFlags(const SettingChanges& changes);

/// Without the inputs and steps that `name` does not depend on.
Experiment leadingTo(Experiment experiment, const std::string& name);

/// The attributes in force. Throws Error.
Attributes attributesOf(const Step& step);

/// Throws Error, which names the input or step that failed first.
const Tensor& requireTensor(const Experiment& experiment, const RunResult& result,
                            const Reference& reference);

/// A number that is not finite is quoted.
std::string numberAsJson(double value);

} // namespace loupe
