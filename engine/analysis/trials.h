#pragma once

#include "engine/op_api/attribute.h"
#include "engine/runtime/executor.h"

// What the analyses and the exports share: changing an experiment, running part of it, and long work.
namespace loupe {

/// Analyses are stopped and watched in the same way as loading and writing.
using WorkControl = LoadControl;

/// Throws Cancelled when asked to stop.
void reportFraction(const WorkControl& control, double done);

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
/// Runs every input, and only the steps that `request.wanted` depends on, on an executor of its own.
RunResult runNeededSteps(RunRequest request, const std::stop_token& stop);

/// The attributes in force. Throws Error.
Attributes attributesOf(const Step& step);

/// A message for each input and step that failed, in order, and then for each wanted output that one lacks.
Words failuresOf(const Experiment& experiment, const RunResult& result);

/// Of a reference that the run was asked for. Throws Error, which names the input or step that failed first.
const Tensor& requireTensor(const Experiment& experiment, const RunResult& result,
                            const Reference& reference);

} // namespace loupe
