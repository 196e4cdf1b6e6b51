#pragma once

#include "engine/analysis/diagnose/mappings.h"
#include "engine/analysis/relations/class_maps.h"

// Thresholds and NMS only choose among candidates. So the user's boxes can be looked up among ours without
// knowing either: a score to three decimals is a fingerprint of the network's input, and a box then one of
// the decoding.
namespace loupe {

struct Candidates {
    std::vector<double> scores;
    std::vector<Index> classes;
    std::vector<BoxNumbers> boxes;
    std::optional<PhotoPlacement> placement;
    /// These are the best scoring rows, best first.
    std::vector<Index> likeliest;
};

/// Runs what the step `gate` reads. Returns nothing if that fails, or is no plain list of boxes. Throws
/// Cancelled.
std::optional<Candidates> candidatesOf(const Executor& executor, const Experiment& experiment,
                                       const RunSettings& settings, const std::string& gate,
                                       const std::stop_token& stop);

/// This holds some of the user's boxes, and for each the rows of the candidates that it may be.
class Sightings {
public:
    /// Looks the best of theirs and their last up by score and class. `classes` may be null.
    Sightings(const RelatedBoxes& theirs, const Candidates& candidates, const ClassMap* classes);

    /// Returns those of the rows whose boxes the mapping puts where theirs are.
    Sightings placedBy(const Mapping& mapping, const Candidates& candidates) const;
    /// Returns the fed corners of each box that has only one row, with theirs.
    relations::CornerPairs certainPairs(const Mappings& mappings, const Candidates& candidates) const;

    Index found() const;
    Index sought() const { return std::ssize(boxes_); }
    /// Soft-NMS changes the scores of some boxes, so most is enough to look closer.
    bool areMostFound() const { return sought() > 0 && 5 * found() >= 3 * sought(); }
    /// Returns the lowest score among the best row of each box.
    double lowestScore(const Candidates& candidates) const;

private:
    std::vector<BoxRecord> boxes_;
    std::vector<std::vector<Index>> rows_;
    double boxSlack_;
};

/// Returns 0 if their best boxes are among the candidates under one of the mappings, and more the less they
/// are.
double distanceOf(const RelatedBoxes& theirs, const Candidates& candidates,
                  std::span<const Mapping> mappings);

} // namespace loupe
