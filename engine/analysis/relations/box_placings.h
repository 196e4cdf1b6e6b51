#pragma once

#include "engine/analysis/relations/box_relations.h"
#include "engine/analysis/relations/line_fit.h"

// These guess how the coordinates of their boxes were made from ours.
namespace loupe::relations {

/// Ours comes first.
using CornerPairs = std::vector<std::pair<Corners, Corners>>;

/// Returns a line for x and one for y through the pairs, leaving out corners that may have been clipped. It
/// needs more coordinates than could fit by chance.
std::optional<std::array<Line, 2>> linesThrough(const CornerPairs& pairs, double ourSlack, double theirSlack);
Relation linesRelation(const std::array<Line, 2>& lines);

struct Placing {
    Relations links;
    std::function<Corners(const Corners&)> apply;
    /// This is how far a coordinate that it gives may be off.
    double slack = 0;
};

/// Returns the placings worth trying, the simplest first. Each list of pairs is a guess at which boxes are
/// the same object.
std::vector<Placing> placingsFor(const std::vector<CornerPairs>& pairings, double ourSlack,
                                 double theirSlack);

/// These are the coordinates at which some boxes may have been cut off by the edge of a picture.
class ClippedEdges {
public:
    void add(const Corners& box);
    bool isLow(double coordinate) const { return coordinate == 0; }
    /// The side of a picture is a whole number, and no box passes it.
    bool isHigh(double coordinate, std::size_t corner) const {
        return coordinate == highest_[corner % 2] && coordinate == std::round(coordinate);
    }

private:
    std::array<double, 2> highest_{-INFINITY, -INFINITY};
};

} // namespace loupe::relations
