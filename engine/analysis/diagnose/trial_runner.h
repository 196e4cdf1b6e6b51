#pragma once

#include <cmath>

#include "engine/analysis/diagnose/diagnose.h"
#include "engine/analysis/diagnose/hypotheses.h"

namespace loupe {

/// A trial is one run of the experiment under some changes. UserResult::Verdict says what its numbers mean.
struct Trial {
    SettingChanges changes;
    /// This stays infinite if it did not run.
    double distance = INFINITY;
    bool exact = false;
    int excess = 0;
    /// It is like a framework that has no such dtype, which makes it an unlikely cause.
    bool lacksDType = false;

    bool matches() const { return distance == 0; }
};

/// Runs what leads to the reference under changed settings, and judges each run against their result.
class TrialRunner {
public:
    /// Runs the experiment as it is. Throws Error and Cancelled.
    TrialRunner(const Executor& executor, const DiagnoseRequest& request, const JobControl& control);

    /// Reports `progress`, and throws Cancelled.
    Trial attempt(const SettingChanges& changes);
    /// Returns the match without each change that it does not need.
    Trial minimised(Trial match);
    /// Returns the whole verdict, for changes that are known to run.
    UserResult::Verdict verdictOn(const SettingChanges& changes);
    RunResult run(const SettingChanges& changes, const std::vector<Reference>& wanted);
    /// Takes their boxes to be in the coordinates that these changes put ours in.
    void locateTheirBoxes(const SettingChanges& frame);

    Experiment changedBy(const SettingChanges& changes) const { return withSettings(experiment_, changes); }
    Evidence evidence() const { return {experiment_, reference_, ours_, theirs_}; }
    const std::stop_token& stop() const { return control_.stop; }

    /// Returns the best of all attempts so far.
    const Trial& nearest() const { return nearest_; }
    Index attempts() const { return attempts_; }
    const Words& notes() const { return notes_; }

    double progress = 0;

private:
    RunResult firstRun();
    void allowForRounding();

    const JobControl& control_;
    const Executor executor_;
    const Reference reference_;
    const Experiment experiment_;
    const RunSettings settings_;
    const std::vector<Reference> wanted_;
    const RunResult ours_;
    UserResult theirs_;

    Trial nearest_;
    Index attempts_ = 0;
    Words notes_;
};

} // namespace loupe
