#include "engine/analysis/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/op_api/op.h"

namespace loupe {
namespace {

Words failedInputsAndSteps(const Experiment& experiment, const RunResult& result) {
    Words failures;
    for (const std::string& name : experiment.names()) {
        if (!result.reports.contains(name)) continue;
        const Report& report = result.reports.at(name);
        if (report.error.empty() || report.isBlocked) continue;
        failures.push_back(
            fmt::format("{} \"{}\": {}", experiment.findInput(name) ? "input" : "step", name, report.error));
    }
    return failures;
}

} // namespace

void reportFraction(const JobControl& control, double done) {
    throwIfCancelled(control.stop);
    if (control.progress) control.progress(std::clamp(done, 0.0, 1.0));
}

Experiment leadingTo(Experiment experiment, const std::string& name) {
    std::set<std::string> needed{name};
    for (auto step = experiment.steps.rbegin(); step != experiment.steps.rend(); ++step) {
        if (!needed.contains(step->name)) continue;
        for (const auto& [port, source] : step->inputs) needed.insert(source.name);
    }
    experiment.expectations.clear();
    std::erase_if(experiment.steps, [&](const Step& step) { return !needed.contains(step.name); });
    std::erase_if(experiment.inputs, [&](const Input& input) { return !needed.contains(input.name); });
    return experiment;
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
