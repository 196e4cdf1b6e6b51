#include <algorithm>
#include <cmath>
#include <queue>

#include "kernels/error.h"
#include "kernels/host/ranked_boxes.h"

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
    explicit KeptBoxes(const RankedBoxes& ranked) : ranked_(ranked), numberOf_(ranked.size(), -1) {}

    Index size() const { return std::ssize(ranks_); }
    void add(Index rank) {
        numberOf_[rank] = size();
        ranks_.push_back(rank);
    }

    /// Calls `removes` with the rank of each box kept since `first` that may affect the candidate, in the
    /// order of the decay, until it returns true.
    bool anySince(Index first, Index rank, auto removes) {
        const auto anyOf = [&](auto begin, auto end) {
            return ranked_.params.decay == Decay::Gaussian
                       ? std::any_of(std::reverse_iterator(end), std::reverse_iterator(begin), removes)
                       : std::any_of(begin, end, removes);
        };
        // In a pile every box is a neighbour, and listing them saves nothing.
        if (!ranked_.neighbours || size() - first < 32 + lastFound_ / 2)
            return anyOf(ranks_.begin() + first, ranks_.end());
        found_.clear();
        ranked_.neighbours(rank, found_);
        lastFound_ = std::ssize(found_);
        std::erase_if(found_, [&](Index other) { return numberOf_[other] < first; });
        std::ranges::sort(found_, {}, [&](Index other) { return numberOf_[other]; });
        return anyOf(found_.begin(), std::unique(found_.begin(), found_.end()));
    }

private:
    const RankedBoxes& ranked_;
    std::vector<Index> ranks_, numberOf_, found_;
    Index lastFound_ = 0;
};

/// Scores decay in float32, but for the usual Gaussian of a wide IoU.
double decayed(const NmsParams& params, double score, double iou) {
    const auto overlap = static_cast<float>(iou);
    if (params.decay == Decay::Linear)
        return overlapsTooMuch(params, iou) ? static_cast<float>(score) * (1 - overlap) : score;
    if (params.decay == Decay::GaussianWholeSigma)
        return static_cast<float>(score) * std::exp(-(overlap * overlap) / static_cast<float>(params.sigma));
    if (params.isWide()) return score * std::exp(-0.5 / params.sigma * iou * iou);
    return static_cast<float>(score) * std::exp(-0.5F / static_cast<float>(params.sigma) * overlap * overlap);
}

} // namespace

NmsResult softNms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                  const Buffer& classes) {
    return softNmsOf({context, params, boxes, scores, classes});
}

NmsResult softNmsOf(const RankedBoxes& boxes) {
    const NmsParams& params = boxes.params;
    const std::vector<Candidate>& ranked = boxes.candidates;
    const auto goesLater = [&](const PendingBox& a, const PendingBox& b) {
        if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(b.score);
        if (a.score < b.score || a.score > b.score) return a.score < b.score;
        return params.higherIndexFirst ? a.box < b.box : a.box > b.box;
    };
    std::priority_queue<PendingBox, std::vector<PendingBox>, decltype(goesLater)> queue(goesLater);
    for (Index rank = 0; rank < std::ssize(ranked); ++rank)
        queue.push({rank, ranked[rank].index, boxes.scoreAt(rank)});

    Verdicts verdicts(params, boxes.scores);
    KeptBoxes kept(boxes);
    std::vector<float> keptScores;
    while (!queue.empty() && !verdicts.isFull()) {
        throwIfCancelled(boxes.context.stop);
        PendingBox next = queue.top();
        queue.pop();

        const double before = next.score;
        const Candidate& box = ranked[next.rank];
        const bool removed = kept.anySince(next.keptSeen, next.rank, [&](Index rank) {
            if (ranked[rank].group != box.group) return false;
            const double iou = overlapBetween(params, ranked[rank], box);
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
