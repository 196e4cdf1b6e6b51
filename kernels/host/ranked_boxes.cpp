#include "kernels/host/ranked_boxes.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe::host {

RankedBoxes::RankedBoxes(const Context& where, const NmsParams& rules, const Buffer& allBoxes,
                         const Buffer& allScores, const Buffer& classes)
    : context(where), params(rules), boxes(allBoxes), scores(allScores) {
    const std::vector<Index> order = rankCandidates(params, scores);
    candidates.reserve(order.size());
    for (const Index index : order) {
        throwIfCancelled(context.stop);
        candidates.push_back(makeCandidate(params, boxes, classes, index));
    }
}

double RankedBoxes::overlapOf(Index first, Index second) const {
    const Candidate &a = candidates[first], &b = candidates[second];
    return a.group == b.group ? overlapBetween(params, a, b) : 0;
}

const std::vector<Index>& RankedBoxes::near(Index rank, std::vector<Index>& found) const {
    throwIfCancelled(context.stop);
    found.resize(neighbours ? 0 : size());
    if (!neighbours) {
        std::iota(found.begin(), found.end(), 0);
        return found;
    }
    neighbours(rank, found, [](Index) { return false; });
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

} // namespace loupe::host
