#pragma once

#include <functional>
#include <numeric>

#include "kernels/host/candidates.h"

// These rules look at every overlap of a box, and not only at the first that is too much. Each is written
// once, and `cpu` speeds it up by knowing which boxes are near.
namespace loupe::host {

/// Candidates are identified by their rank.
struct RankedBoxes {
    RankedBoxes(const Context& where, const NmsParams& rules, const Buffer& allBoxes, const Buffer& allScores,
                const Buffer& classes);

    Index size() const { return std::ssize(candidates); }
    float scoreAt(Index rank) const { return scores.as<float>()[params.firstScore + candidates[rank].index]; }
    /// Returns 0 for boxes of different groups.
    double overlapOf(Index first, Index second) const;
    /// Lists, in order, at least every rank whose box overlaps this one.
    const std::vector<Index>& near(Index rank, std::vector<Index>& found) const;

    const Context& context;
    const NmsParams& params;
    const Buffer& boxes;
    const Buffer& scores;
    std::vector<Candidate> candidates;
    /// If set, it adds the ranks that `near` must have, in any order and perhaps twice. Any that
    /// `isDone` accepts is left out, from then on.
    std::function<void(Index rank, std::vector<Index>& found, const std::function<bool(Index)>& isDone)>
        neighbours;
};

NmsResult softNmsOf(const RankedBoxes& ranked);
NmsResult matrixNmsOf(const RankedBoxes& ranked);
/// Returns what greedy NMS gave, with each kept box merged with those that overlap it too much.
NmsResult mergedFrom(const RankedBoxes& ranked, NmsResult greedy);

} // namespace loupe::host
