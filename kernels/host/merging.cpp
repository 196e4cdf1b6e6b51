#include <algorithm>
#include <span>

#include "kernels/error.h"
#include "kernels/host/ranked_boxes.h"

// Both rules give the mean of some boxes, weighted by score. A mean is the same box in every upright format,
// so it is taken of the numbers as they are stored.
namespace loupe::host {
namespace {

class MeanBox {
public:
    MeanBox(const RankedBoxes& ranked, Index rank)
        : first_(storedBox(ranked.params, ranked.boxes, ranked.candidates[rank].index)) {
        add(ranked, rank);
    }

    void add(const RankedBoxes& ranked, Index rank) {
        const StoredBox box = storedBox(ranked.params, ranked.boxes, ranked.candidates[rank].index);
        for (std::size_t i = 0; i < 4; ++i) sums_[i] += box[i] * ranked.scoreAt(rank);
        weight_ += ranked.scoreAt(rank);
        ++count_;
    }

    StoredBox box() const {
        if (count_ == 1 || !(weight_ > 0)) return first_;
        return {sums_[0] / weight_, sums_[1] / weight_, sums_[2] / weight_, sums_[3] / weight_};
    }
    float score() const { return static_cast<float>(weight_ / static_cast<double>(count_)); }
    void appendTo(std::vector<double>& rows) const {
        const StoredBox numbers = box();
        rows.insert(rows.end(), numbers.begin(), numbers.begin() + 4);
    }

private:
    StoredBox first_, sums_{};
    double weight_ = 0;
    Index count_ = 0;
};

struct Cluster {
    MeanBox mean;
    /// It has the index of the best member.
    Candidate fused;
};

} // namespace

NmsResult mergingNms(const Context& context, const NmsParams& params, const Buffer& boxes,
                     const Buffer& scores, const Buffer& classes) {
    return mergedFrom({context, params, boxes, scores, classes},
                      reference::nms(context, params, boxes, scores, classes));
}

NmsResult mergedFrom(const RankedBoxes& ranked, NmsResult greedy) {
    std::vector<Index> rankOf(ranked.params.count), near;
    for (Index rank = 0; rank < ranked.size(); ++rank) rankOf[ranked.candidates[rank].index] = rank;
    std::vector<double> rows;
    for (const Index kept : std::span(greedy.kept.as<Index>(), greedy.count)) {
        const Index rank = rankOf[kept];
        MeanBox mean(ranked, rank);
        for (const Index other : ranked.near(rank, near)) {
            if (other != rank && ranked.candidates[other].group == ranked.candidates[rank].group &&
                overlapsTooMuch(ranked.params, ranked.overlapOf(rank, other)))
                mean.add(ranked, other);
        }
        mean.appendTo(rows);
    }
    greedy.mergedBoxes = Buffer::copyOf(rows);
    return greedy;
}

// Each box joins the cluster whose mean it overlaps most, if that is too much, or else starts one.
NmsResult fuseBoxes(const Context& context, const NmsParams& params, const Buffer& boxes,
                    const Buffer& scores, const Buffer& classes) {
    const RankedBoxes ranked(context, params, boxes, scores, classes);
    Verdicts verdicts(params, scores);
    std::vector<Cluster> clusters;
    for (Index rank = 0; rank < ranked.size(); ++rank) {
        throwIfCancelled(context.stop);
        const Candidate& box = ranked.candidates[rank];
        Cluster* best = nullptr;
        double most = 0;
        for (Cluster& cluster : clusters) {
            if (cluster.fused.group != box.group) continue;
            const double overlap = overlapBetween(params, cluster.fused, box);
            if (overlapsTooMuch(params, overlap) && (!best || overlap > most))
                best = &cluster, most = overlap;
        }
        if (!best) {
            clusters.push_back({{ranked, rank}, box});
            continue;
        }
        const Index leader = best->fused.index;
        verdicts.suppress(box.index, leader, most);
        best->mean.add(ranked, rank);
        best->fused = makeCandidate(params, best->mean.box(),
                                    params.hasClasses ? classes.as<Index>()[leader] : 0, leader);
    }

    std::ranges::stable_sort(clusters, scoresBetter,
                             [](const Cluster& cluster) { return cluster.mean.score(); });
    std::vector<float> keptScores;
    std::vector<double> rows;
    for (const Cluster& cluster : clusters) {
        if (verdicts.isFull()) break;
        verdicts.keep(cluster.fused.index);
        keptScores.push_back(cluster.mean.score());
        cluster.mean.appendTo(rows);
    }
    NmsResult result = verdicts.finish();
    result.softScores = Buffer::copyOf(keptScores);
    result.mergedBoxes = Buffer::copyOf(rows);
    return result;
}

} // namespace loupe::host
