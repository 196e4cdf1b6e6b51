#include "kernels/host/soft_nms.h"

#include <algorithm>
#include <cfloat>

#include "kernels/cpu/box_grid.h"

namespace loupe::cpu {

NmsResult softNms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                  const Buffer& classes) {
    const std::vector<host::Candidate> ranked =
        host::rankedCandidates(context, params, boxes, scores, classes);
    const bool hasEmpty =
        std::ranges::any_of(ranked, [](const host::Candidate& box) { return box.area <= DBL_EPSILON; });
    const bool disjointBoxesInteract = (params.softKeepsThreshold && host::overlapsTooMuch(params, 0)) ||
                                       (params.emptyBoxes == EmptyBoxes::FullOverlap && hasEmpty);
    if (disjointBoxesInteract) return host::softNmsOfRanked(context, params, ranked, scores, {});

    NmsParams anyOverlap = params;
    anyOverlap.iouThreshold = 0;
    BoxGrid grid(context, anyOverlap, std::ssize(ranked));
    for (const host::Candidate& box : ranked) grid.add(box);
    return host::softNmsOfRanked(context, params, ranked, scores, [&](Index rank, std::vector<Index>& found) {
        grid.visitOverlaps(static_cast<std::int32_t>(rank), [&](std::int32_t other, bool) {
            found.push_back(other);
            return false;
        });
    });
}

} // namespace loupe::cpu
