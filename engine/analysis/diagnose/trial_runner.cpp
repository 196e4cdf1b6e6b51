#include "engine/analysis/diagnose/trial_runner.h"

#include <algorithm>

#include "engine/tensor/statistics.h"

namespace loupe {

TrialRunner::TrialRunner(const Executor& executor, const DiagnoseRequest& request, const JobControl& control)
    : control_(control),
      executor_(executor),
      reference_(request.reference),
      experiment_(leadingTo(request.experiment, reference_.name)),
      settings_(request.settings),
      wanted_(UserResult::needs(experiment_, reference_)),
      ours_(firstRun()),
      theirs_(request.theirs, experiment_, reference_, ours_, request.tolerance, control.stop),
      notes_(theirs_.notes()) {
    allowForRounding();
}

/// Some ops draw their hypotheses from what their steps read, so that is fetched too.
RunResult TrialRunner::firstRun() {
    std::vector<Reference> wanted = wanted_;
    for (const Step& step : experiment_.steps) {
        for (const auto& [port, source] : step.inputs) {
            if (opOf(step).diagnose.needsInputs) wanted.push_back(source);
        }
    }
    return executor_.run({experiment_, settings_, wanted}, control_.stop);
}

void TrialRunner::allowForRounding() {
    Tolerance& tolerance = theirs_.tolerance;
    const Tensor& values = theirs_.tensor();
    const DType ours = theirs_.judge(ours_).here.dtype();
    if (tolerance.atol != 0 || tolerance.rtol != 0 || !theirs_.boxReadings().empty() || !isFloat(ours) ||
        !isFloat(values.dtype()))
        return;
    const Step* last = experiment_.findStep(reference_.name);
    if (std::ranges::any_of(experiment_.steps, variesByFramework)) {
        const Statistics range = statisticsOf(values, control_.stop);
        tolerance.rtol = 1e-4;
        tolerance.atol = 1e-7 * std::min(1.0, std::max(range.highest, -range.lowest));
    }
    if (sizeOf(values.dtype()) < sizeOf(ours) && !hasRole(last, OpRole::Converts))
        tolerance.rtol = std::max(tolerance.rtol, std::ldexp(0.5, -infoOf(values.dtype()).fractionBits));
    if (tolerance.rtol > 0)
        notes_.push_back(
            fmt::format("Values were compared within a relative {:.2g}, for rounding.", tolerance.rtol));
}

RunResult TrialRunner::run(const SettingChanges& changes, const std::vector<Reference>& wanted) {
    return executor_.run({changedBy(changes), settings_, wanted}, control_.stop);
}

Trial TrialRunner::attempt(const SettingChanges& changes) {
    reportFraction(control_, progress);
    ++attempts_;
    Trial trial{changes};
    try {
        const RunResult result = run(changes, wanted_);
        if (!result.missing.empty()) return trial;
        const UserResult::Verdict verdict = theirs_.judge(result);
        const auto dtypesLacking = [](const RunResult& each) {
            return std::ranges::count(each.findings, "framework-lacks-dtype", &Finding::code);
        };
        trial = {changes, verdict.distance, verdict.exact, verdict.excess,
                 dtypesLacking(result) > dtypesLacking(ours_)};
    } catch (const Error&) {
        return trial;
    }
    if (trial.distance < nearest_.distance) nearest_ = trial;
    return trial;
}

Trial TrialRunner::minimised(Trial match) {
    // A change to every step of a long chain is dropped in blocks, for as long as that keeps it short.
    constexpr std::size_t mostBlocks = 16;
    for (std::size_t block = SIZE_MAX; block > 1;) {
        const std::size_t smaller = (match.changes.size() + mostBlocks - 1) / mostBlocks;
        if (smaller == 0 || std::exchange(block, smaller) == smaller) break;
        for (std::size_t end = match.changes.size(); end > 0; end -= std::min(end, block)) {
            SettingChanges fewer = match.changes;
            fewer.erase(fewer.begin() + (end - std::min(end, block)), fewer.begin() + end);
            if (fewer.empty()) continue;
            if (const Trial trial = attempt(fewer); trial.matches() && trial.exact >= match.exact)
                match = trial;
        }
    }
    return match;
}

UserResult::Verdict TrialRunner::verdictOn(const SettingChanges& changes) {
    return theirs_.judge(run(changes, wanted_));
}

void TrialRunner::locateTheirBoxes(const SettingChanges& frame) {
    theirs_.locateBoxes(*changedBy(frame).findStep(reference_.name), ours_);
}

} // namespace loupe
