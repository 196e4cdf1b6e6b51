#pragma once

#include "engine/analysis/compare/difference.h"
#include "engine/analysis/relations/relation.h"
#include "engine/analysis/runs.h"

// A diagnosis finds the settings that reproduce the result of the user's own code.
namespace loupe {

struct DiagnoseRequest {
    Experiment experiment;
    RunSettings settings;
    Reference reference;
    /// This is a file or a literal. UserResult says what it may hold.
    Source theirs;
    /// With no atol or rtol, values must be equal, unless a step leading to them is inexact by nature.
    Tolerance tolerance;
};

struct DiagnosisMatch {
    /// There are none, and no insertions, if the experiment gives that result as it is.
    SettingChanges settings;
    /// It reads like "TF.js suppresses at IoU ≥ 0.5, and boxes 3 and 7 overlap by exactly 0.5."
    std::string because;
    /// These steps are needed beside the settings.
    std::vector<Insertion> insertions;

    Amendment amendment() const { return {settings, insertions}; }
};

struct Diagnosis {
    /// Each was run and gave their result. The fewest changes come first.
    std::vector<DiagnosisMatch> matches;
    /// With no match, this is what came closest if that is near, and its `because` says what still differs.
    std::optional<DiagnosisMatch> nearest;
    Index trials = 0;
    /// This is false if the input was too large to try every pair of rules.
    bool triedAllPairs = true;
    Words notes;
    /// It says how their result is made from that of the experiment as it is, at `subject`.
    RelationChain relations;
    Reference subject;

    bool cannotTellApart() const { return matches.size() > 1; }
    /// Returns a sentence such as "3 settings reproduce your result, and this input cannot tell them apart."
    std::string headline() const;
};

/// Its trials are the first results to leave the cache. Throws Error and Cancelled.
Diagnosis diagnose(const Executor& executor, const DiagnoseRequest& request, const JobControl& control = {});

std::string diagnosisText(const Diagnosis& diagnosis);
std::string diagnosisJson(const Diagnosis& diagnosis);

} // namespace loupe
