#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engine/boxes/box_set.h"
#include "kernels/nms.h"

// These read what a step decided about each box. A step whose role is KeepsBoxes has the ports boxes, scores
// and perhaps classes, and the outputs count, boxes, scores, fate, suppressor and overlap, as nms has.
// With scores of [B,C,N] it decides among B×C groups of boxes, one for each image and class.
// The place of a box is its flat index in the scores.
namespace loupe {

std::string_view fateName(Fate fate);

struct BoxDecision {
    Fate fate = Fate::Kept;
    /// This is the box that removed it, and `overlap` is their IoU.
    std::optional<Index> suppressor;
    double overlap = 0;
    /// Rounds count from 1, so this is 0 for a box that was kept in none.
    Index round = 0;
};

/// This holds the decisions on one group, in the order of its BoxSet.
struct Decisions {
    std::vector<BoxDecision> boxes;
    /// The kept boxes are listed in the order chosen.
    std::vector<Index> kept;
    /// The step ran under these attributes.
    Attributes rules;
    /// The step was given the classes. A set may also have those of its file, which decided nothing.
    bool sawClasses = false;

    /// Returns the boxes that `box` removed, by falling score.
    std::vector<Index> removedBy(const BoxSet& set, Index box) const;
};

/// Throws Error if the step's attributes are invalid.
BoxTransform transformOf(const Step& step);

/// Returns the places of the first `count` boxes in a step's main output, which is `chosen`.
std::vector<Index> chosenPlaces(const Tensor& chosen, const Shape& scoresShape, Index count);

/// Returns the row of the step's boxes that a place stands for, counting through all images.
Index boxAtPlace(const Shape& scoresShape, Index place);

} // namespace loupe
