#pragma once

#include "engine/analysis/compare/kept_boxes.h"

namespace loupe {

/// Returns whether the tensor is the result of a step that keeps or lists boxes.
bool isAnswerOfBoxes(const Experiment& experiment, const Reference& reference);

/// Returns those boxes as rows of x1 y1 x2 y2 score class. The run must have what UserResult::needs.
Source frozenBoxes(const Step& step, const RunResult& result);

/// Pairs equal boxes first, and the rest by class and overlap. No change is too small to count.
BoxComparison changesSince(const Source& frozen, const Step& step, const RunResult& result);
/// Returns a sentence such as "Since the baseline, 3 boxes are new and 1 has moved."
std::string changesInWords(const BoxComparison& changes);

} // namespace loupe
