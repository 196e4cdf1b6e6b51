#pragma once

#include <set>

#include "engine/io/progress.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// Runs the inputs, and only the steps that `request.wanted` depends on.
inline RunResult runNeededSteps(RunRequest request, const ExportControl& control) {
    std::set<std::string> needed;
    for (const Reference& reference : request.wanted) needed.insert(reference.name);
    std::vector<Step>& steps = request.experiment.steps;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        if (!needed.contains(step->name)) continue;
        for (const auto& [port, source] : step->inputs) needed.insert(source.name);
    }
    std::erase_if(steps, [&](const Step& step) { return !needed.contains(step.name); });
    request.experiment.expectations.clear();
    return Executor().run(request, control.stop);
}

/// Throws Error with the reason if the run did not deliver it.
inline const Tensor& requireTensor(const RunResult& result, const Reference& reference) {
    if (const Tensor* tensor = result.find(reference)) return *tensor;
    const auto why = result.missing.find(reference);
    std::string reason = why == result.missing.end() ? "it was not computed" : why->second;
    for (const auto& [name, report] : result.reports) {
        if (reason == fmt::format("needs {}, which failed", name)) reason += ": " + report.error;
    }
    fail("{}: {}", reference.text(), reason);
}

} // namespace loupe
