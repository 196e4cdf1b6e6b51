#include "engine/analysis/compare/kept_boxes.h"

#include <algorithm>
#include <unordered_map>

#include "engine/analysis/runs.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

double distanceBetween(const KeptBox& a, const KeptBox& b) {
    double distance = std::isnan(a.lean - b.lean) ? 0 : std::fabs(a.lean - b.lean);
    for (std::size_t i = 0; i < 4; ++i) {
        const double x = a.corners[i], y = b.corners[i];
        if (x == y || (std::isnan(x) && std::isnan(y))) continue;
        distance = std::isnan(x - y) ? INFINITY : std::max(distance, std::fabs(x - y));
    }
    return distance;
}

} // namespace

BoxComparison comparisonOf(const KeptBoxList& here, const KeptBoxList& there,
                           const std::vector<Index>& partners) {
    BoxComparison result{.partners = partners};
    std::vector<bool> shared(here.size());
    for (Index i = 0; i < std::ssize(there); ++i) {
        if (partners[i] < 0) result.onlyThere.push_back(there[i]);
        if (partners[i] >= 0) shared[partners[i]] = true;
        if (partners[i] == i || !result.sameOrder) continue;
        result.sameOrder = false;
        result.firstIsHere = i < std::ssize(here);
        if (result.firstIsHere) result.first = here[i];
    }
    for (std::size_t i = 0; i < here.size(); ++i)
        (shared[i] ? result.both : result.onlyHere).push_back(here[i]);
    if (result.sameBoxes()) return result;

    result.sameOrder = false;
    result.first.reset();
    // A NaN score that is kept at all is kept first; a box that is none of the step's has no rank.
    const auto rank = [](const KeptBox& box) {
        return !std::isnan(box.score) ? box.score : box.place < 0 ? -INFINITY : INFINITY;
    };
    for (const KeptBoxList* side : {&result.onlyHere, &result.onlyThere}) {
        for (const KeptBox& box : *side) {
            if (result.first && rank(box) <= rank(*result.first)) continue;
            result.first = box;
            result.firstIsHere = side == &result.onlyHere;
        }
    }
    return result;
}

std::string BoxComparison::summary(const SideWords& sides) const {
    Words changes;
    if (moved > 0) changes.push_back(counted(moved, "lies", "lie") + " elsewhere");
    if (rescored > 0) changes.push_back(counted(rescored, "has", "have") + " another score");
    if (reclassed > 0) changes.push_back(counted(reclassed, "has", "have") + " another class");
    std::string how = changes.empty() ? "" : fmt::format(" Of the shared ones, {}.", listed(changes, "and"));
    if (tolerance)
        how +=
            fmt::format(" Boxes were {} within {:.3g}.",
                        byOverlap ? "paired by overlap, and coordinates compared" : "matched by coordinates,",
                        *tolerance);
    if (sameBoxes()) {
        return fmt::format("Both keep {}{}{}.{}", changes.empty() ? "the same " : "",
                           counted(std::ssize(both), "box", "boxes"), sameOrder ? "" : ", in another order",
                           how);
    }
    return fmt::format("{} kept on both sides, {} only {} and {} only {}.{}",
                       counted(std::ssize(both), "box is", "boxes are"), grouped(std::ssize(onlyHere)),
                       sides.here, grouped(std::ssize(onlyThere)), sides.there, how);
}

std::vector<Reference> keptBoxReferences(const Step& nms) {
    std::vector<Reference> references{{nms.name}, {nms.name, "count"}, {nms.name, "boxes"}};
    if (nms.inputs.contains("scores")) references.push_back(nms.inputs.at("scores"));
    return references;
}

KeptBoxList keptBoxesOf(const Step& nms, const RunResult& result, std::string_view format) {
    const Tensor& chosen = result.tensors.at({nms.name});
    const Tensor& boxes = result.tensors.at({nms.name, "boxes"});
    const Tensor& scores = result.tensors.at(nms.inputs.at("scores"));
    const double quarterTurn = transformOf(nms).quarterTurn;
    KeptBoxList kept;
    for (const Index place :
         chosenPlaces(chosen, scores.shape(), result.tensors.at({nms.name, "count"}).values<Index>()[0])) {
        const Index row = std::ssize(kept);
        KeptBox& box = kept.emplace_back(KeptBox{place});
        box.corners = cornersOf(boxNumbersIn(boxes, row, 1, quarterTurn)[0], format);
        if (boxes.shape().back() == 5) box.lean = turnedBoxIn(boxes, row, quarterTurn).lean();
        readNumbers(scores, box.place, 1, {&box.score, 1});
    }
    return kept;
}

BoxComparison matchByIndex(const KeptBoxList& here, const KeptBoxList& there) {
    std::unordered_map<Index, Index> unclaimed;
    for (Index i = 0; i < std::ssize(here); ++i) unclaimed[here[i].place] = i;
    std::vector<Index> partners;
    for (const KeptBox& box : there) {
        const auto found = unclaimed.extract(box.place);
        partners.push_back(found ? found.mapped() : -1);
    }
    return comparisonOf(here, there, partners);
}

BoxComparison matchByOverlap(const std::vector<BoxRecord>& here, const std::vector<BoxRecord>& there) {
    KeptBoxList ours, theirs;
    for (const BoxRecord& box : here) ours.push_back({std::ssize(ours), box.corners, box.score});
    std::vector<bool> claimed(here.size());
    std::vector<Index> partners;
    for (const BoxRecord& box : there) {
        theirs.push_back({-1, box.corners, box.score});
        Index& partner = partners.emplace_back(-1);
        double most = 0.5;
        for (Index i = 0; i < std::ssize(here) && most < 1; ++i) {
            if (claimed[i] || here[i].classId != box.classId) continue;
            const double overlap =
                here[i].corners == box.corners ? 1 : overlapOf(here[i].corners, box.corners);
            if (overlap <= most) continue;
            most = overlap;
            partner = i;
        }
        if (partner >= 0) claimed[partner] = true;
    }
    BoxComparison result = comparisonOf(ours, theirs, partners);
    result.byOverlap = true;
    return result;
}

std::vector<Index> partnersAmong(const KeptBoxList& among, const KeptBoxList& wanted, double tolerance) {
    const auto left = [](const KeptBox& box) {
        return std::isnan(box.corners[0]) ? INFINITY : box.corners[0];
    };
    std::vector<std::pair<double, Index>> byLeft;
    for (Index i = 0; i < std::ssize(among); ++i) byLeft.emplace_back(left(among[i]), i);
    std::ranges::sort(byLeft);

    std::vector<bool> taken(among.size());
    std::vector<Index> partners;
    for (const KeptBox& box : wanted) {
        Index best = -1;
        double nearest = tolerance;
        for (auto entry = std::ranges::lower_bound(byLeft, std::pair(left(box) - tolerance, Index{0}));
             entry != byLeft.end() && entry->first <= left(box) + tolerance; ++entry) {
            const Index i = entry->second;
            const double distance = taken[i] ? INFINITY : distanceBetween(among[i], box);
            // Of equal boxes, the best scoring is the one that is kept.
            if (distance > nearest ||
                (best >= 0 && distance == nearest && !(among[i].score > among[best].score)))
                continue;
            best = i;
            nearest = distance;
        }
        if (best >= 0) taken[best] = true;
        partners.push_back(best);
    }
    return partners;
}

BoxComparison matchByCoordinates(const KeptBoxList& here, const KeptBoxList& there, double tolerance) {
    BoxComparison result = comparisonOf(here, there, partnersAmong(here, there, tolerance));
    result.tolerance = tolerance;
    return result;
}

} // namespace loupe
