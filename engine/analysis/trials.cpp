#include "engine/analysis/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/analysis/quoting.h"
#include "engine/edit/overrides.h"
#include "engine/io/json.h"
#include "engine/op_api/op.h"

namespace loupe {
namespace {

/// Returns `needed` with every name that those depend on.
std::set<std::string> keepStepsLeadingTo(Experiment& experiment, std::set<std::string> needed) {
    for (auto step = experiment.steps.rbegin(); step != experiment.steps.rend(); ++step) {
        if (!needed.contains(step->name)) continue;
        for (const auto& [port, source] : step->inputs) needed.insert(source.name);
    }
    std::erase_if(experiment.steps, [&](const Step& step) { return !needed.contains(step.name); });
    experiment.expectations.clear();
    return needed;
}

Words failedInputsAndSteps(const Experiment& experiment, const RunResult& result) {
    Words failures;
    for (const std::string& name : experiment.names()) {
        if (!result.reports.contains(name)) continue;
        const std::string& error = result.reports.at(name).error;
        if (error.empty()) continue;
        failures.push_back(
            fmt::format("{} \"{}\": {}", experiment.findInput(name) ? "input" : "step", name, error));
    }
    return failures;
}

} // namespace

void reportFraction(const WorkControl& control, double done) {
    throwIfCancelled(control.stop);
    if (control.progress) control.progress(std::clamp(done, 0.0, 1.0));
}

Experiment withSettings(Experiment experiment, const SettingChanges& changes) {
    for (const SettingChange& change : changes)
        within(change.text(), [&] { applySetting(experiment, change.target, change.value); });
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

Experiment leadingTo(Experiment experiment, const std::string& name) {
    const std::set<std::string> needed = keepStepsLeadingTo(experiment, {name});
    std::erase_if(experiment.inputs, [&](const Input& input) { return !needed.contains(input.name); });
    return experiment;
}

RunResult runNeededSteps(RunRequest request, const std::stop_token& stop) {
    request.alsoReport = AlsoReport::EveryInput;
    return Executor().run(request, stop);
}

Attributes attributesOf(const Step& step) {
    return opOf(step).resolve(step.attrs, step.like);
}

Words failuresOf(const Experiment& experiment, const RunResult& result) {
    Words failures = failedInputsAndSteps(experiment, result);
    for (const auto& [reference, why] : result.missing) {
        const auto report = result.reports.find(reference.name);
        if (report == result.reports.end() || report->second.error.empty()) failures.push_back(why);
    }
    return failures;
}

const Tensor& requireTensor(const Experiment& experiment, const RunResult& result,
                            const Reference& reference) {
    if (const Tensor* tensor = result.find(reference)) return *tensor;
    const Words causes = failedInputsAndSteps(leadingTo(experiment, reference.name), result);
    throw Error(causes.empty() ? result.missing.at(reference) : causes.front());
}

} // namespace loupe
