#pragma once

#include "engine/analysis/compare/difference.h"
#include "engine/analysis/compare/kept_boxes.h"
#include "engine/analysis/relations/box_relations.h"

// These read the final boxes of the user's own program, and hold a step whose role is ListsBoxes to them.
namespace loupe {

/// Returns the step if the reference stands for its whole answer, and otherwise null.
const Step* listingStep(const Experiment& experiment, const Reference& reference);
/// Returns what a run must be asked for, for the functions below.
std::vector<Reference> detectionReferences(const Step& listing);
RelatedBoxes detectionsOf(const Step& listing, const RunResult& result);

/// Returns them best first, in the photo's pixels and the step's class numbers, or nothing if the file holds
/// no boxes. `notes` says how it was read, where there was a choice. Throws Error and Cancelled.
std::optional<RelatedBoxes> readDetections(const Source& source, const Step& listing, const RunResult& ours,
                                           const Tolerance& tolerance, Words& notes,
                                           const std::stop_token& stop);

/// Pairs equal boxes first and the rest by overlap, and compares all that theirs hold.
BoxComparison compareDetections(const BoxSet& ours, const RelatedBoxes& theirs);

} // namespace loupe
