#pragma once

#include "engine/analysis/compare/difference.h"
#include "engine/analysis/trials.h"

// Which settings reproduce the result that the user's own code gave.
namespace loupe {

struct DiagnoseRequest {
    Experiment experiment;
    RunSettings settings;
    Reference reference;
    /// A file or a literal. See TheirResult for what it may hold.
    Source theirs;
    /// With no atol or rtol, values must be equal, unless a step leading to them is inexact by nature.
    Tolerance tolerance;
};

struct DiagnosisMatch {
    /// For withSettings. Empty if the experiment gives that result as it is.
    SettingChanges settings;
    /// "TF.js suppresses at IoU ≥ 0.5, and boxes 3 and 7 overlap by exactly 0.5."
    std::string because;
};

struct Diagnosis {
    /// Each was run and gave their result. The fewest changes come first.
    std::vector<DiagnosisMatch> matches;
    /// With no match: what came closest, and `because` says what still differs.
    std::optional<DiagnosisMatch> nearest;
    Index trials = 0;
    /// False if the input was too large to try every pair of rules.
    bool triedAllPairs = true;
    /// What was assumed.
    Words notes;

    bool cannotTellApart() const { return matches.size() > 1; }
    /// "3 settings reproduce your result, and this input cannot tell them apart."
    std::string headline() const;
};

/// Runs on an executor of its own, so that the trials evict none of the user's results.
/// Throws Error and Cancelled.
Diagnosis diagnose(const DiagnoseRequest& request, const WorkControl& control = {});

std::string diagnosisText(const Diagnosis& diagnosis);
std::string diagnosisJson(const Diagnosis& diagnosis);

} // namespace loupe
