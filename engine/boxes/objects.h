#pragma once

#include "engine/boxes/decisions.h"

// A detector proposes each object many times. These tell which candidates are copies of one another.
namespace loupe {

struct BoxObject {
    /// It is the best-scoring of the object's candidates.
    Index best = 0;
    Index candidates = 1;
};

struct BoxObjects {
    /// They are listed best first.
    std::vector<BoxObject> objects;
    /// Each box has its place in `objects` here, or −1 if it is too faint to count as one.
    std::vector<Index> objectOf;

    bool leads(Index box) const { return objectOf[box] >= 0 && objects[objectOf[box]].best == box; }
    /// Returns the objects whose best candidate was suppressed, and of which no other was kept.
    std::vector<BoxObject> removedWhole(const Decisions& decisions) const;
};

inline constexpr Index mostBoxesGrouped = 10'000;

/// A candidate joins the better one of its class that it overlaps most, if that is nearly the same box.
/// No threshold of any step plays a part. Returns nothing for turned boxes, or too many that are not faint.
std::optional<BoxObjects> groupIntoObjects(const BoxSet& set);

/// Returns how likely it is that a click at this place meant the box, or 0 if it is outside.
double pullOn(double x, double y, const Corners& box, double score);

/// Returns text such as "Box 7 (person, 0.81, best of 12), removed by box 3 at an overlap of 0.450".
std::string removedObjectText(const BoxSet& set, const Decisions& decisions, const BoxObject& object);

} // namespace loupe
