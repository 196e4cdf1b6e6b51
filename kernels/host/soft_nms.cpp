#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>
#include <span>

#include "kernels/error.h"
#include "kernels/host/ranked_boxes.h"

namespace loupe::host {
namespace {

struct PendingBox {
    PendingBox(double own, std::int32_t place, std::int32_t tie) : score(own), rank(place), precedence(tie) {
        const auto bits = std::bit_cast<std::int64_t>(own + 0.0);
        order = std::isnan(own) ? INT64_MAX : bits < 0 ? bits ^ INT64_MAX : bits;
    }
    bool operator<(const PendingBox& other) const {
        return (order < other.order) | ((order == other.order) & (precedence < other.precedence));
    }

    double score;
    /// It rises with the score, and NaN is highest.
    std::int64_t order;
    std::int32_t rank;
    /// The higher goes first among equal scores.
    std::int32_t precedence;
};

/// Holds the boxes kept so far, and knows which of them each waiting box has not yet met.
class KeptBoxes {
public:
    explicit KeptBoxes(const RankedBoxes& ranked)
        : ranked_(ranked),
          met_(ranked.size()),
          notices_(ranked.size()),
          tellsNeighbours_(ranked.neighbours) {}

    /// The box waits no longer.
    void settle(Index rank) { met_[rank] = settled; }

    void keep(std::int32_t rank) {
        settle(rank);
        ranks_.push_back(rank);
        if (!tellsNeighbours_) return;
        found_.clear();
        ranked_.neighbours(rank, found_, [&](Index other) { return met_[other] == settled; });
        for (const Index other : found_) __builtin_prefetch(&notices_[other]);
        for (const Index other : found_) __builtin_prefetch(notices_[other].data() + notices_[other].size());
        for (const Index other : found_) {
            std::vector<std::int32_t>& notices = notices_[other];
            if (notices.empty()) notices.reserve(16);
            if (notices.empty() || notices.back() != rank) notices.push_back(rank);
        }
        noticesGiven_ += std::ssize(found_);
        // In a pile every box is a neighbour, and listing them saves nothing.
        tellsNeighbours_ = noticesGiven_ < 256 * ranked_.size();
    }

    /// Returns, in the order of the decay, at least the kept boxes that can affect this one and that it has
    /// not met.
    std::span<const std::int32_t> meet(Index rank) {
        if (tellsNeighbours_) {
            unmet_.assign(notices_[rank].begin(), notices_[rank].end());
        } else {
            unmet_.assign(ranks_.begin() + met_[rank], ranks_.end());
        }
        notices_[rank].clear();
        met_[rank] = static_cast<std::int32_t>(ranks_.size());
        for (const Index other : unmet_) __builtin_prefetch(&ranked_.candidates[other].x2);
        if (ranked_.params.decay == Decay::Gaussian) std::ranges::reverse(unmet_);
        return unmet_;
    }

private:
    static constexpr std::int32_t settled = -1;

    const RankedBoxes& ranked_;
    /// For each box, these are how many kept boxes it has met, and its neighbours among the later ones.
    std::vector<std::int32_t> met_;
    std::vector<std::vector<std::int32_t>> notices_;
    Index noticesGiven_ = 0;
    std::vector<std::int32_t> ranks_, unmet_;
    std::vector<Index> found_;
    bool tellsNeighbours_;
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
    std::priority_queue<PendingBox> queue;
    // The candidates are in order already, so only those that must wait again go in the queue.
    std::int32_t unseen = 0;
    const auto takeBest = [&] {
        if (unseen < boxes.size()) {
            const auto index = static_cast<std::int32_t>(ranked[unseen].index);
            const PendingBox fresh(boxes.scoreAt(unseen), unseen, params.higherIndexFirst ? index : -index);
            if (queue.empty() || queue.top() < fresh) return ++unseen, fresh;
        }
        const PendingBox top = queue.top();
        queue.pop();
        return top;
    };

    Verdicts verdicts(params, boxes.scores);
    KeptBoxes kept(boxes);
    std::vector<float> keptScores;
    while ((!queue.empty() || unseen < boxes.size()) && !verdicts.isFull()) {
        throwIfCancelled(boxes.context.stop);
        PendingBox next = takeBest();
        const double before = next.score;
        const Candidate& box = ranked[next.rank];
        const bool removed = std::ranges::any_of(kept.meet(next.rank), [&](Index rank) {
            if (ranked[rank].group != box.group) return false;
            const double iou = overlapBetween(params, ranked[rank], box);
            if (iou > 0) next.score = decayed(params, next.score, iou);
            const bool removes = (params.softKeepsThreshold && overlapsTooMuch(params, iou)) ||
                                 (params.scoreThreshold && !(next.score > *params.scoreThreshold));
            if (removes) verdicts.suppress(box.index, ranked[rank].index, iou);
            return removes;
        });
        if (removed) {
            kept.settle(next.rank);
        } else if (next.score == before || std::isnan(before)) {
            verdicts.keep(box.index);
            kept.keep(next.rank);
            keptScores.push_back(static_cast<float>(next.score));
        } else {
            queue.emplace(next.score, next.rank, next.precedence);
        }
    }
    NmsResult result = verdicts.finish();
    result.softScores = Buffer::copyOf(keptScores);
    return result;
}

} // namespace loupe::host
