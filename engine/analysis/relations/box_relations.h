#pragma once

#include "engine/analysis/relations/relation.h"
#include "engine/boxes/box_set.h"

namespace loupe {

/// This is one side of a comparison of boxes.
struct RelatedBoxes {
    BoxSet set;
    /// Rounding accounts for this much of a coordinate, and of a score.
    double boxSlack = 0, scoreSlack = 0;
};

/// Works the slacks out from the decimals that the numbers have.
RelatedBoxes asRounded(BoxSet set);

/// Returns what makes their boxes from ours: another format, scale, numbering of classes or scores. Nearly
/// every box of the smaller set must have a partner. A link's `write` is for the classes or the scores, and
/// the chain has none.
RelationChain relateBoxes(const RelatedBoxes& ours, const RelatedBoxes& theirs);

} // namespace loupe
