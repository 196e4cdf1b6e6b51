#include <algorithm>
#include <cmath>

#include "kernels/host/ranked_boxes.h"

namespace loupe::host {
namespace {

struct LoweredBox {
    Index rank = 0;
    float score = 0;
    /// This is the box that lowered it most, and their overlap.
    Index by = -1;
    float overlap = 0;
};

} // namespace

NmsResult matrixNms(const Context& context, const NmsParams& params, const Buffer& boxes,
                    const Buffer& scores, const Buffer& classes) {
    return matrixNmsOf({context, params, boxes, scores, classes});
}

// Every better box lowers a score, by less the more it is itself overlapped, and the lowest result stands.
NmsResult matrixNmsOf(const RankedBoxes& ranked) {
    const NmsParams& params = ranked.params;
    Verdicts verdicts(params, ranked.scores);
    std::vector<float> mostOverlapped(ranked.size());
    std::vector<LoweredBox> passed;
    std::vector<Index> near;
    for (Index rank = 0; rank < ranked.size(); ++rank) {
        LoweredBox box{rank};
        float least = 1;
        for (const Index better : ranked.near(rank, near)) {
            if (better >= rank) break;
            const auto overlap = static_cast<float>(ranked.overlapOf(better, rank));
            if (!(overlap > 0)) continue;
            mostOverlapped[rank] = std::max(mostOverlapped[rank], overlap);
            const float excuse = mostOverlapped[better];
            const float factor =
                params.decay == Decay::Linear
                    ? (1 - overlap) / (1 - excuse)
                    : std::exp((excuse * excuse - overlap * overlap) * static_cast<float>(params.sigma));
            if (factor < least)
                least = factor, box.by = ranked.candidates[better].index, box.overlap = overlap;
        }
        box.score = least * ranked.scoreAt(rank);
        if (!params.finalThreshold || box.score > *params.finalThreshold) {
            passed.push_back(box);
        } else {
            verdicts.suppress(ranked.candidates[rank].index, box.by, box.overlap);
        }
    }
    std::ranges::stable_sort(passed, scoresBetter, &LoweredBox::score);
    std::vector<float> keptScores;
    for (const LoweredBox& box : passed) {
        if (verdicts.isFull()) break;
        verdicts.keep(ranked.candidates[box.rank].index);
        keptScores.push_back(box.score);
    }
    NmsResult result = verdicts.finish();
    result.softScores = Buffer::copyOf(keptScores);
    return result;
}

} // namespace loupe::host
