#include "engine/evaluation/precision.h"

#include <bit>
#include <limits>
#include <numeric>

namespace loupe::evaluation {
namespace {

/// Follows the detections of one class from the best down.
class CurveTracer {
public:
    void add(bool isHit) {
        ++counted_;
        // Precision only falls between hits, so the other points never show in the curve.
        if (isHit)
            atHits_.push_back(static_cast<double>(atHits_.size() + 1) /
                              (counted_ + std::numeric_limits<double>::epsilon()));
    }
    double hits() const { return static_cast<double>(atHits_.size()); }

    PrecisionCurve curveFor(Index objects) && {
        for (std::size_t i = atHits_.size(); i-- > 1;) atHits_[i - 1] = std::max(atHits_[i - 1], atHits_[i]);
        PrecisionCurve curve{};
        std::size_t hit = 0;
        for (std::size_t point = 0; point < curve.size(); ++point) {
            const double recall = static_cast<double>(point) * 0.01;
            while (hit < atHits_.size() &&
                   static_cast<double>(hit + 1) / static_cast<double>(objects) < recall)
                ++hit;
            if (hit < atHits_.size()) curve[point] = atHits_[hit];
        }
        return curve;
    }

private:
    double counted_ = 0;
    std::vector<double> atHits_;
};

/// Returns the AP50 without the boxes that `isGone` picks, and with a hit at each of the `added` scores.
template <class Test>
double mendedPrecision(const ClassBoxes& all, std::vector<double> added, Test isGone) {
    std::ranges::sort(added);
    CurveTracer tracer;
    for (const RankedBox& box : all.boxes) {
        for (; !added.empty() && added.back() > box.score; added.pop_back()) tracer.add(true);
        if ((box.ignored & laneOf(0, 0)) == 0 && !isGone(box)) tracer.add((box.hits & laneOf(0, 0)) != 0);
    }
    for (; !added.empty(); added.pop_back()) tracer.add(true);
    return meanOf(std::move(tracer).curveFor(all.objects[0]));
}

} // namespace

double meanOf(const PrecisionCurve& curve) {
    return std::accumulate(curve.begin(), curve.end(), 0.0) / static_cast<double>(curve.size());
}

ClassPrecision precisionOf(ClassBoxes all) {
    ClassPrecision result;
    if (all.objects[0] == 0) return result;
    std::ranges::stable_sort(all.boxes, std::greater{}, &RankedBox::score);
    for (int range = 0; range < sizeRanges; ++range) {
        if (all.objects[range] == 0) continue;
        std::array<CurveTracer, overlapLevels> tracers;
        for (const RankedBox& box : all.boxes) {
            for (int level = 0; level < overlapLevels; ++level) {
                if ((box.ignored & laneOf(range, level)) == 0)
                    tracers[level].add((box.hits & laneOf(range, level)) != 0);
            }
        }
        for (int level = 0; level < overlapLevels; ++level) {
            result.recall[range] +=
                tracers[level].hits() / static_cast<double>(all.objects[range]) / overlapLevels;
            const PrecisionCurve curve = std::move(tracers[level]).curveFor(all.objects[range]);
            result.precision[range] += meanOf(curve) / overlapLevels;
            if (range == 0) result.curves[level] = curve;
        }
    }

    const auto recallOfFirst = [&](int most) {
        Index hits = 0;
        for (const RankedBox& box : all.boxes)
            hits += box.rank < most ? std::popcount(box.hits % laneOf(1, 0)) : 0;
        return static_cast<double>(hits) / static_cast<double>(all.objects[0]) / overlapLevels;
    };
    result.recallOfOne = recallOfFirst(1);
    result.recallOfTen = recallOfFirst(10);
    for (std::size_t cause = 0; cause < causeWords.size(); ++cause)
        result.withoutCause[cause] = mendedPrecision(
            all, all.mended[cause], [&](const RankedBox& box) { return (box.mendedWith >> cause & 1) != 0; });
    for (std::size_t kind = 0; kind < spuriousWords.size(); ++kind)
        result.withoutKind[kind] = mendedPrecision(
            all, {}, [&](const RankedBox& box) { return box.kind == static_cast<SpuriousKind>(kind); });
    return result;
}

} // namespace loupe::evaluation
