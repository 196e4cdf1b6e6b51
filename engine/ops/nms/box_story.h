#pragma once

#include <string>

#include "engine/boxes/decisions.h"

// This is the one wording of what became of a box, and why.
namespace loupe::ops::nms {

/// The three parts read as one text: "Suppressed", "by box 121 in round 3." and "Their IoU is 0.592, above
/// 0.3, and its score 0.508 is below 0.870."
struct BoxStory {
    std::string verdict;
    std::string circumstance;
    std::string reason;
};

BoxStory explainBox(const BoxSet& set, const Decisions& decisions, Index box);

/// Returns false if the step was not given the classes, since they then played no part.
bool classesDiffer(const BoxSet& set, const Decisions& decisions, Index a, Index b);

} // namespace loupe::ops::nms
