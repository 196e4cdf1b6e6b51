#include "engine/evaluation/image_output.h"

#include <set>

namespace loupe::evaluation {

void ImageOutput::settleUnits(bool normalised, const LabelledImage& truth) {
    if (!size) size = truth.size;
    notFinite = static_cast<Index>(std::erase_if(
        detections, [](const ScoredBox& box) { return !box.rect.isFinite() || std::isnan(box.score); }));
    if (!size && normalised != truth.normalised && !detections.empty() && !truth.boxes.empty())
        fail(
            "the {} fractions of the photo and the {} in pixels, but its size is not known; name the folder "
            "of "
            "photos",
            normalised ? "results are" : "labels are", normalised ? "labels" : "results");
    if (!normalised || !size) return;
    for (ScoredBox& box : detections) box.rect = box.rect.scaled(*size);
}

void ImageOutput::renumber(const ClassNames& names, ClassTable& table) {
    table.adopt(names, detections);
    for (ScoredBox& candidate : lost) table.adopt(names, {&candidate, 1});
}

void ImageOutput::keepRelevant(const std::vector<Candidate>& notKept, const std::vector<Object>& objects) {
    std::set<const Candidate*> relevant;
    for (const Object& object : objects) {
        std::map<Index, const Candidate*> bestOfClass;
        for (const Candidate& candidate : notKept) {
            if (!(overlapOf(candidate.rect, object.rect) >= foundOverlap)) continue;
            const Candidate*& best = bestOfClass[candidate.classId];
            if (!best || candidate.score > best->score) best = &candidate;
        }
        for (const auto& [id, best] : bestOfClass) relevant.insert(best);
    }
    for (const Candidate* candidate : relevant) lost.push_back(*candidate);
}

} // namespace loupe::evaluation
