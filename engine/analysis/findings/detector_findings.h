#pragma once

#include "engine/analysis/findings/inspection.h"
#include "engine/boxes/corners.h"

// These notice a detector's pipeline going wrong, with no second result to compare. They serve any step with
// the ports `boxes` and `scores`.
namespace loupe {

/// Raises scores-look-like-logits or scores-few-levels.
void inspectScores(const Inspection& in);

/// Raises head-undecoded, and returns whether it did, since no other check of the boxes then means anything.
bool inspectDecoding(const Inspection& in, const std::vector<Corners>& candidates);

/// Raises boxes-in-one-corner. The corners are in the pixels of a picture of that width and height.
void inspectSpread(const Inspection& in, const std::vector<Corners>& boxes,
                   const std::array<double, 2>& size);

} // namespace loupe
