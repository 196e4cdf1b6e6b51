#pragma once

#include "engine/graph/experiment.h"

// These changes to an experiment are spelled as text. Each throws Error and leaves the experiment as it was.
namespace loupe {

/// Splits NAME=VALUE at the first '='. `form` describes it for the error.
std::pair<std::string, std::string> splitAssignment(std::string_view text, std::string_view form);

/// `target` is STEP.ATTRIBUTE, STEP.like, STEP.backend, STEP.bypassed, INPUT.OPTION or INPUT.preset. The
/// value is JSON or a bare word; null or nothing takes the setting away.
void applySetting(Experiment& experiment, std::string_view target, std::string_view value);
/// Leaves it to the caller to validate the experiment, once for many settings. A failure may leave it
/// changed.
void applySettingUnchecked(Experiment& changed, std::string_view target, std::string_view value);

/// Makes an input read another file, with the options that it had.
void replaceInputFile(Experiment& experiment, std::string_view name, const std::filesystem::path& file);

} // namespace loupe
