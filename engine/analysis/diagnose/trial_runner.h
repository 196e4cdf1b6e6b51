#pragma once

#include <cmath>

#include "engine/analysis/diagnose/diagnose.h"
#include "engine/analysis/diagnose/suspects.h"

namespace loupe {

/// One run of the experiment under some changes, and its verdict.
struct Trial {
    SettingChanges changes;
    /// Infinite if it did not run.
    double distance = INFINITY;
    /// As in TheirResult::Verdict.
    bool exact = false;
    int excess = 0;
    /// It is like a framework that has no such dtype.
    bool farFetched = false;

    bool matches() const { return distance == 0; }
};

/// Runs what leads to the reference under changed settings, and judges each run against their result.
class TrialRunner {
public:
    /// Runs the experiment as it is. Throws Error and Cancelled.
    TrialRunner(const DiagnoseRequest& request, const WorkControl& control);

    /// Reports `progress`, and throws Cancelled.
    Trial attempt(const SettingChanges& changes);
    /// Without each change that the match does not need.
    Trial pared(Trial match);
    /// In full, for changes that are known to run.
    TheirResult::Verdict verdictOn(const SettingChanges& changes);
    RunResult run(const SettingChanges& changes, const std::vector<Reference>& wanted);
    /// Takes their boxes to be in the coordinates that these changes put ours in.
    void locateTheirBoxes(const SettingChanges& frame);

    Experiment changedBy(const SettingChanges& changes) const { return withSettings(experiment_, changes); }
    Evidence evidence() const { return {experiment_, reference_, ours_, theirs_}; }
    const std::stop_token& stop() const { return control_.stop; }

    /// Of all attempts so far.
    const Trial& nearest() const { return nearest_; }
    Index attempts() const { return attempts_; }
    /// What was assumed.
    const Words& notes() const { return notes_; }

    double progress = 0;

private:
    RunResult firstRun();
    void allowForRounding();

    const WorkControl& control_;
    Executor executor_;
    const Reference reference_;
    const Experiment experiment_;
    const RunSettings settings_;
    const std::vector<Reference> wanted_;
    const RunResult ours_;
    TheirResult theirs_;

    Trial nearest_;
    Index attempts_ = 0;
    Words notes_;
};

} // namespace loupe
