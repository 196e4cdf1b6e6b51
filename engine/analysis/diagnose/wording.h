#pragma once

#include "engine/analysis/diagnose/trial_runner.h"

// This is the one wording of why settings reproduce a result.
namespace loupe {

/// Returns a clause such as "suppresses at IoU ≥ 0.5". `changed` already has the setting.
std::string ruleClause(const Experiment& changed, const SettingChange& rule);

/// Returns a sentence such as "TF.js suppresses at IoU ≥ 0.5, and boxes 3 and 7 overlap by exactly 0.5." It
/// takes a few more trials. `base` is the part of the match that only moves our boxes into their coordinates.
std::string reasonFor(TrialRunner& runner, const SettingChanges& base, const Trial& match);

} // namespace loupe
