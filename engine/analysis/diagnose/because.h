#pragma once

#include "engine/analysis/trials.h"

// The one wording of why settings reproduce a result.
namespace loupe {

/// "suppresses at IoU ≥ 0.5". `changed` already has the setting.
std::string ruleClause(const Experiment& changed, const SettingChange& rule);

/// What in this input feels the change: "boxes 3 and 7 overlap by exactly 0.5". Empty if nothing stands out.
/// Both experiments lead to `reference`.
std::string witnessClause(Executor& executor, const Experiment& before, const Experiment& after,
                          const RunSettings& settings, const Reference& reference,
                          const std::stop_token& stop);

} // namespace loupe
