#include "kernels/host/soft_nms.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "kernels/error.h"

namespace loupe::host {
namespace {

struct PendingBox {
    Index rank, box;
    double score;
    /// This many boxes had been kept when its score was last updated.
    Index keptSeen = 0;
};

/// Holds the boxes kept so far, numbered in the order chosen.
class KeptBoxes {
public:
    KeptBoxes(Index candidates, const Neighbours& neighbours)
        : neighbours_(neighbours), numberOf_(candidates, -1) {}

    Index size() const { return std::ssize(ranks_); }
    void add(Index rank) {
        numberOf_[rank] = size();
        ranks_.push_back(rank);
    }

    /// Calls `removes` with the rank of each box kept since `first` that may affect the candidate, newest
    /// first, until it returns true.
    bool anySince(Index first, Index rank, auto removes) {
        // In a pile every box is a neighbour, and listing them saves nothing.
        if (!neighbours_ || size() - first < 32 + lastFound_ / 2)
            return std::any_of(ranks_.rbegin(), ranks_.rend() - first, removes);
        found_.clear();
        neighbours_(rank, found_);
        lastFound_ = std::ssize(found_);
        std::erase_if(found_, [&](Index other) { return numberOf_[other] < first; });
        std::ranges::sort(found_, std::greater(), [&](Index other) { return numberOf_[other]; });
        return std::any_of(found_.begin(), std::unique(found_.begin(), found_.end()), removes);
    }

private:
    const Neighbours& neighbours_;
    std::vector<Index> ranks_, numberOf_, found_;
    Index lastFound_ = 0;
};

/// Scores decay in the precision of the IoU.
double decayed(const NmsParams& params, double score, double iou) {
    if (params.isWide()) return score * std::exp(-0.5 / params.sigma * iou * iou);
    const auto overlap = static_cast<float>(iou);
    return static_cast<float>(score) * std::exp(-0.5F / static_cast<float>(params.sigma) * overlap * overlap);
}

} // namespace

std::vector<Candidate> rankedCandidates(const Context& context, const NmsParams& params, const Buffer& boxes,
                                        const Buffer& scores, const Buffer& classes) {
    std::vector<Candidate> ranked;
    for (const Index index : rankCandidates(params, scores)) {
        throwIfCancelled(context.stop);
        ranked.push_back(makeCandidate(params, boxes, classes, index));
    }
    return ranked;
}

NmsResult softNms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                  const Buffer& classes) {
    return softNmsOfRanked(context, params, rankedCandidates(context, params, boxes, scores, classes), scores,
                           {});
}

NmsResult softNmsOfRanked(const Context& context, const NmsParams& params,
                          const std::vector<Candidate>& ranked, const Buffer& scores,
                          const Neighbours& neighbours) {
    const auto goesLater = [&](const PendingBox& a, const PendingBox& b) {
        if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(b.score);
        if (a.score < b.score || a.score > b.score) return a.score < b.score;
        return params.higherIndexFirst ? a.box < b.box : a.box > b.box;
    };
    std::priority_queue<PendingBox, std::vector<PendingBox>, decltype(goesLater)> queue(goesLater);
    for (Index rank = 0; rank < std::ssize(ranked); ++rank)
        queue.push({rank, ranked[rank].index, scores.as<float>()[params.firstScore + ranked[rank].index]});

    Verdicts verdicts(params, scores);
    KeptBoxes kept(std::ssize(ranked), neighbours);
    std::vector<float> keptScores;
    while (!queue.empty() && !verdicts.isFull()) {
        throwIfCancelled(context.stop);
        PendingBox next = queue.top();
        queue.pop();

        const double before = next.score;
        const Candidate& box = ranked[next.rank];
        const bool removed = kept.anySince(next.keptSeen, next.rank, [&](Index rank) {
            if (ranked[rank].group != box.group) return false;
            const double iou = intersectionOverUnion(params, ranked[rank], box);
            if (iou > 0) next.score = decayed(params, next.score, iou);
            const bool removes = (params.softKeepsThreshold && overlapsTooMuch(params, iou)) ||
                                 (params.scoreThreshold && !(next.score > *params.scoreThreshold));
            if (removes) verdicts.suppress(box.index, ranked[rank].index, iou);
            return removes;
        });
        next.keptSeen = kept.size();
        if (removed) continue;

        if (next.score == before || std::isnan(before)) {
            verdicts.keep(next.box);
            kept.add(next.rank);
            keptScores.push_back(static_cast<float>(next.score));
        } else {
            queue.push(next);
        }
    }
    NmsResult result = verdicts.finish();
    result.softScores = Buffer::copyOf(keptScores);
    return result;
}

} // namespace loupe::host
