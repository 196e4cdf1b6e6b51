#include "kernels/host/ranked_boxes.h"

#include <algorithm>
#include <cfloat>

#include "kernels/cpu/box_grid.h"

namespace loupe::cpu {
namespace {

/// Runs `rule` on boxes that know their neighbours, unless boxes that lie apart can affect each other.
NmsResult withNeighbours(host::RankedBoxes ranked, bool usesThreshold, auto rule) {
    const NmsParams& params = ranked.params;
    const bool hasEmpty = std::ranges::any_of(
        ranked.candidates, [](const host::Candidate& box) { return box.area <= DBL_EPSILON; });
    if ((usesThreshold && host::overlapsTooMuch(params, 0)) ||
        (params.emptyBoxes == EmptyBoxes::FullOverlap && hasEmpty))
        return rule(ranked);

    NmsParams anyOverlap = params;
    anyOverlap.iouThreshold = 0;
    BoxGrid grid(ranked.context, anyOverlap, ranked.size());
    for (const host::Candidate& box : ranked.candidates) grid.add(box);
    ranked.neighbours = [&](Index rank, std::vector<Index>& found, const std::function<bool(Index)>& isDone) {
        grid.visitOverlaps(static_cast<std::int32_t>(rank), [&](std::int32_t other, bool) {
            if (isDone(other)) return true;
            found.push_back(other);
            return false;
        });
    };
    return rule(ranked);
}

} // namespace

NmsResult softNms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                  const Buffer& classes) {
    return withNeighbours({context, params, boxes, scores, classes}, params.softKeepsThreshold,
                          host::softNmsOf);
}

NmsResult matrixNms(const Context& context, const NmsParams& params, const Buffer& boxes,
                    const Buffer& scores, const Buffer& classes) {
    return withNeighbours({context, params, boxes, scores, classes}, false, host::matrixNmsOf);
}

NmsResult mergingNms(const Context& context, const NmsParams& params, const Buffer& boxes,
                     const Buffer& scores, const Buffer& classes) {
    return withNeighbours({context, params, boxes, scores, classes}, true,
                          [&](const host::RankedBoxes& ranked) {
                              return host::mergedFrom(ranked, nms(context, params, boxes, scores, classes));
                          });
}

} // namespace loupe::cpu
