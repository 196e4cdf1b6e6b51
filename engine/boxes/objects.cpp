#include "engine/boxes/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr double overlapOfCopies = 0.7;
/// A few weak boxes that overlap a strong object by this much are its fringe.
constexpr double overlapOfFringe = 0.5;
/// Below this share of the best score, a candidate is the network's background noise.
constexpr double faintShare = 0.05;

std::vector<Index> distinctBestFirst(const BoxSet& set) {
    double best = 0, worst = 0;
    for (const BoxRecord& box : set.boxes) {
        best = std::fmax(best, box.score);
        worst = std::fmin(worst, box.score);
    }
    std::vector<Index> ranked;
    for (Index i = 0; i < set.size() && std::ssize(ranked) <= mostBoxesGrouped; ++i) {
        const BoxRecord& box = set.boxes[i];
        if (box.score >= (worst < 0 ? worst : faintShare * best) &&
            std::ranges::all_of(box.corners, [](double corner) { return std::isfinite(corner); }))
            ranked.push_back(i);
    }
    std::ranges::stable_sort(ranked, std::greater{}, [&](Index box) { return set.boxes[box].score; });
    return ranked;
}

struct NearestBetter {
    Index rank = -1;
    double overlap = overlapOfFringe;
};

std::vector<NearestBetter> nearestBetterOf(const BoxSet& set, const std::vector<Index>& ranked) {
    std::vector<std::pair<BoxRecord, Index>> byLeft;
    for (const Index box : ranked) byLeft.emplace_back(set.boxes[box], std::ssize(byLeft));
    std::ranges::sort(byLeft, {},
                      [](const auto& each) { return std::pair(each.first.classId, each.first.corners[0]); });
    std::vector<NearestBetter> nearest(ranked.size());
    for (auto one = byLeft.begin(); one != byLeft.end(); ++one) {
        const auto& [left, top, right, bottom] = one->first.corners;
        // A box that starts past the middle of this one overlaps it by less than half.
        for (auto other = one + 1; other != byLeft.end() && other->first.classId == one->first.classId &&
                                   other->first.corners[0] <= (left + right) / 2;
             ++other) {
            if (std::abs(other->first.corners[1] - top) > bottom - top) continue;
            const double overlap = overlapOf(one->first.corners, other->first.corners);
            const auto [better, worse] = std::minmax(one->second, other->second);
            if (overlap > nearest[worse].overlap) nearest[worse] = {better, overlap};
        }
    }
    return nearest;
}

} // namespace

std::optional<BoxObjects> groupIntoObjects(const BoxSet& set) {
    const std::vector<Index> ranked = distinctBestFirst(set);
    if (!set.outlines.empty() || std::ssize(ranked) > mostBoxesGrouped) return std::nullopt;
    const std::vector<NearestBetter> nearest = nearestBetterOf(set, ranked);
    std::vector<Index> leader(ranked.size()), copies(ranked.size());
    for (Index rank = 0; rank < std::ssize(ranked); ++rank)
        ++copies[leader[rank] = nearest[rank].overlap >= overlapOfCopies ? leader[nearest[rank].rank] : rank];

    BoxObjects found{{}, std::vector<Index>(set.boxes.size(), -1)};
    const auto scoreAt = [&](Index rank) { return set.boxes[ranked[rank]].score; };
    for (Index rank = 0; rank < std::ssize(ranked); ++rank) {
        const Index beside = nearest[rank].rank;
        const bool isFringe = beside >= 0 && 5 * copies[rank] <= copies[leader[beside]] &&
                              scoreAt(rank) < 0.8 * scoreAt(leader[beside]);
        if (leader[rank] != rank || isFringe) {
            ++found.objects[found.objectOf[ranked[rank]] = found.objectOf[ranked[beside]]].candidates;
        } else {
            found.objectOf[ranked[rank]] = std::ssize(found.objects);
            found.objects.push_back({ranked[rank]});
        }
    }
    return found;
}

std::vector<BoxObject> BoxObjects::removedWhole(const Decisions& decisions) const {
    std::vector<bool> isKept(objects.size());
    for (const Index box : decisions.kept) {
        if (objectOf[box] >= 0) isKept[objectOf[box]] = true;
    }
    std::vector<BoxObject> removed;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        if (!isKept[i] && decisions.boxes[objects[i].best].fate == Fate::Suppressed)
            removed.push_back(objects[i]);
    }
    return removed;
}

double pullOn(double x, double y, const Corners& box, double score) {
    const auto& [left, top, right, bottom] = box;
    if (!(x >= left && x <= right && y >= top && y <= bottom && right > left && bottom > top)) return 0;
    const double across = (2 * x - left - right) / (right - left),
                 down = (2 * y - top - bottom) / (bottom - top);
    return std::sqrt(std::fmax(score, 1e-9)) * std::exp(-across * across - down * down) /
           std::pow((right - left) * (bottom - top), 0.25);
}

std::string removedObjectText(const BoxSet& set, const Decisions& decisions, const BoxObject& object) {
    const BoxDecision& decision = decisions.boxes[object.best];
    return fmt::format("Box {} ({}{:.2f}, best of {}){}", object.best,
                       set.hasClasses ? set.className(object.best) + ", " : "", set.boxes[object.best].score,
                       grouped(object.candidates),
                       decision.suppressor ? fmt::format(", removed by box {} at an overlap of {:.3f}",
                                                         *decision.suppressor, decision.overlap)
                                           : "");
}

} // namespace loupe
