#include <cmath>
#include <queue>

#include "kernels/error.h"
#include "kernels/host/candidates.h"

namespace loupe::host {
namespace {

struct Waiting {
    Candidate box;
    double score;
    /// How many boxes had been kept when it was last looked at.
    std::size_t keptSeen = 0;
};

/// Scores decay in the precision of the IoU.
double decayed(const NmsParams& params, double score, double iou) {
    if (params.isWide()) return score * std::exp(-0.5 / params.sigma * iou * iou);
    const auto overlap = static_cast<float>(iou);
    return static_cast<float>(score) * std::exp(-0.5F / static_cast<float>(params.sigma) * overlap * overlap);
}

} // namespace

Suppression softNms(const Context& context, const NmsParams& params, const Buffer& boxes,
                    const Buffer& scores, const Buffer& classes) {
    const auto goesLater = [&](const Waiting& a, const Waiting& b) {
        if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(b.score);
        if (a.score < b.score || a.score > b.score) return a.score < b.score;
        return params.higherIndexFirst ? a.box.index < b.box.index : a.box.index > b.box.index;
    };
    std::priority_queue<Waiting, std::vector<Waiting>, decltype(goesLater)> queue(goesLater);
    for (const Index index : rankCandidates(params, scores)) {
        queue.push(
            {makeCandidate(params, boxes, classes, index), scores.as<float>()[params.firstScore + index]});
    }

    Verdicts verdicts(params, scores);
    std::vector<Candidate> kept;
    std::vector<float> keptScores;
    while (!queue.empty() && !verdicts.isFull()) {
        throwIfCancelled(context.stop);
        Waiting next = queue.top();
        queue.pop();

        const double before = next.score;
        bool removed = false;
        for (std::size_t k = kept.size(); k-- > next.keptSeen && !removed;) {
            if (kept[k].group != next.box.group) continue;
            const double iou = intersectionOverUnion(params, kept[k], next.box);
            if (iou > 0) next.score = decayed(params, next.score, iou);
            removed = (params.softKeepsThreshold && overlapsTooMuch(params, iou)) ||
                      (params.scoreThreshold && !(next.score > *params.scoreThreshold));
            if (removed) verdicts.suppress(next.box.index, kept[k].index, iou);
        }
        next.keptSeen = kept.size();
        if (removed) continue;

        if (next.score == before || std::isnan(before)) {
            verdicts.keep(next.box.index);
            kept.push_back(next.box);
            keptScores.push_back(static_cast<float>(next.score));
        } else {
            queue.push(next);
        }
    }
    Suppression result = verdicts.finish();
    result.softScores = Buffer::copyOf(keptScores);
    return result;
}

} // namespace loupe::host
