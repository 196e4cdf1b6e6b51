#include "engine/analysis/diagnose/candidates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/analysis/compare/index_readings.h"
#include "engine/boxes/resolve.h"

namespace loupe {
namespace {

constexpr std::size_t mostSought = 24, mostLikely = 300, mostMeasured = 8;

} // namespace

std::optional<Candidates> candidatesOf(const Executor& executor, const Experiment& experiment,
                                       const RunSettings& settings, const std::string& gate,
                                       const std::stop_token& stop) {
    const Step& step = *experiment.findStep(gate);
    std::map<std::string, Reference, std::less<>> ports = step.inputs;
    ports.insert(experiment.steps.back().inputs.begin(), experiment.steps.back().inputs.end());
    if (!step.inputs.contains("classes")) ports.erase("classes");
    RunRequest request{experiment, settings};
    for (const char* port : {"boxes", "scores", "classes", "placement"}) {
        if (ports.contains(port)) request.wanted.push_back(ports.at(port));
    }
    const RunResult result = executor.run(request, stop);
    if (!result.missing.empty()) return std::nullopt;
    const auto tensorAt = [&](const char* port) { return result.tensors.at(ports.at(port)); };
    const Index count = tensorAt("scores").size();
    if (tensorAt("boxes").size() != (listsTurnedBoxes(step) ? 5 : 4) * count ||
        (ports.contains("classes") && tensorAt("classes").size() != count))
        return std::nullopt;

    Candidates candidates{numbersOf(tensorAt("scores")), std::vector<Index>(count),
                          boxNumbersIn(tensorAt("boxes"), 0, count, quarterTurnOf(attributesOf(step)))};
    if (ports.contains("classes"))
        std::ranges::transform(numbersOf(tensorAt("classes")), candidates.classes.begin(),
                               [](double id) { return std::llround(id); });
    if (ports.contains("placement")) candidates.placement = PhotoPlacement::read(tensorAt("placement"));
    if (keepsBoxes(step) && transformOf(step).changesKept())
        std::ranges::transform(candidates.boxes, candidates.boxes.begin(),
                               std::bind_front(&BoxTransform::kept, transformOf(step)));
    std::ranges::replace_if(
        candidates.scores, [](double score) { return std::isnan(score); }, -INFINITY);
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    candidates.likeliest.resize(std::min(rows.size(), mostLikely));
    std::partial_sort_copy(rows.begin(), rows.end(), candidates.likeliest.begin(), candidates.likeliest.end(),
                           [&](Index a, Index b) { return candidates.scores[a] > candidates.scores[b]; });
    return candidates;
}

Sightings::Sightings(const RelatedBoxes& theirs, const Candidates& candidates, const ClassMap* classes)
    : boxes_(theirs.set.boxes), boxSlack_(theirs.boxSlack) {
    if (boxes_.size() > mostSought) boxes_.erase(boxes_.begin() + mostSought - 1, boxes_.end() - 1);
    for (const BoxRecord& box : boxes_) {
        const auto hasClass = [&](Index row) {
            return !theirs.set.hasClasses || (classes ? classes->apply(candidates.classes[row])
                                                      : candidates.classes[row]) == box.classId;
        };
        std::vector<Index>& rows = rows_.emplace_back();
        if (!theirs.set.hasScores)
            std::ranges::copy_if(candidates.likeliest, std::back_inserter(rows), hasClass);
        for (Index row = 0; theirs.set.hasScores && row < std::ssize(candidates.scores); ++row) {
            if (std::abs(candidates.scores[row] - box.score) <= theirs.scoreSlack && hasClass(row))
                rows.push_back(row);
        }
    }
}

Sightings Sightings::placedBy(const Mapping& mapping, const Candidates& candidates) const {
    Sightings placed = *this;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
        std::erase_if(placed.rows_[i], [&](Index row) {
            return !std::ranges::equal(
                mapping.apply(candidates.boxes[row]), boxes_[i].corners,
                [&](double our, double their) { return std::abs(our - their) <= boxSlack_; });
        });
    }
    return placed;
}

relations::CornerPairs Sightings::certainPairs(const Mappings& mappings, const Candidates& candidates) const {
    relations::CornerPairs pairs;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
        if (rows_[i].size() == 1)
            pairs.emplace_back(mappings.fedCorners(candidates.boxes[rows_[i].front()], candidates.placement),
                               boxes_[i].corners);
    }
    return pairs;
}

Index Sightings::found() const {
    return std::ranges::count_if(rows_, [](const std::vector<Index>& rows) { return !rows.empty(); });
}

double Sightings::lowestScore(const Candidates& candidates) const {
    double lowest = INFINITY;
    for (const std::vector<Index>& rows : rows_) {
        if (!rows.empty())
            lowest = std::min(lowest, candidates.scores[std::ranges::max(
                                          rows, {}, [&](Index row) { return candidates.scores[row]; })]);
    }
    return lowest;
}

double distanceOf(const RelatedBoxes& theirs, const Candidates& candidates,
                  std::span<const Mapping> mappings) {
    const auto measured = std::span(theirs.set.boxes).first(std::min(theirs.set.boxes.size(), mostMeasured));
    if (measured.empty() || candidates.likeliest.empty()) return INFINITY;
    const auto scoreGap = [&](const BoxRecord& box, Index row) {
        return theirs.set.hasScores ? std::min(1.0, std::abs(candidates.scores[row] - box.score)) : 0;
    };
    double least = INFINITY;
    for (const Mapping& mapping : mappings) {
        std::vector<Corners> placed;
        for (const Index row : candidates.likeliest) placed.push_back(mapping.apply(candidates.boxes[row]));
        double sum = 0;
        for (const BoxRecord& box : measured) {
            // The best candidate on an object is the one that NMS keeps.
            const auto same = std::ranges::find_if(
                placed, [&](const Corners& our) { return overlapOf(our, box.corners) > 0.5; });
            sum += same == placed.end() ? 1.5
                                        : scoreGap(box, candidates.likeliest[same - placed.begin()]) + 1 -
                                              overlapOf(*same, box.corners);
        }
        least = std::min(least, sum / static_cast<double>(measured.size()));
    }
    // The best score survives any mapping, so it still steers where no box overlaps.
    return least + scoreGap(measured.front(), candidates.likeliest.front()) / 4;
}

} // namespace loupe
