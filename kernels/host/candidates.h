#pragma once

#include <cmath>

#include "kernels/host/overlaps.h"
#include "kernels/nms.h"

// Every NMS kernel on the host shares these rules: which boxes compete, in what order, and by how much two
// overlap.
namespace loupe::host {

/// A candidate is a box as the IoU sees it, with each number already rounded to the IoU's precision.
struct Candidate {
    /// A turned box has the upright one around it here.
    double x1, y1, x2, y2;
    double area;
    Index index;
    /// Only boxes of the same group suppress each other.
    Index group;
    /// This is set only for a turned box, or for the probabilistic IoU.
    Overlaps<double>::Turned turned;
};

using StoredBox = std::array<double, 5>;

StoredBox storedBox(const NmsParams& params, const Buffer& boxes, Index index);
Candidate makeCandidate(const NmsParams& params, const StoredBox& numbers, Index label, Index index);
Candidate makeCandidate(const NmsParams& params, const Buffer& boxes, const Buffer& classes, Index index);

inline bool competes(const NmsParams& params, float score) {
    if (params.scoreThreshold) return score > *params.scoreThreshold;
    return params.nanScoresFirst || !std::isnan(score);
}

/// Returns the IoU, or the measure that takes its place.
double overlapBetween(const NmsParams& params, const Candidate& a, const Candidate& b);

/// Returns how many standard deviations two Gaussians reach, each, before their overlap is below the
/// threshold.
double gaussianReach(const NmsParams& params);
/// Returns x1 y1 x2 y2 such that two boxes overlap too much only if theirs touch, or nothing for a box that
/// overlaps none. It is for rules under which 0 is never too much.
std::optional<std::array<double, 4>> reachOf(const NmsParams& params, const Candidate& box);

inline bool overlapsTooMuch(const NmsParams& params, double iou) {
    return params.suppressAtThreshold ? iou >= params.iouThreshold : iou > params.iouThreshold;
}

/// A NaN ranks first.
inline bool scoresBetter(float a, float b) {
    return a > b || (std::isnan(a) && !std::isnan(b));
}

/// Returns the boxes that compete, best first, by a plain sort.
std::vector<Index> rankCandidates(const NmsParams& params, const Buffer& scores);

/// Collects the decisions of one run. A candidate that gets none was not reached.
class Verdicts {
public:
    Verdicts(const NmsParams& params, const Buffer& scores);

    void keep(Index box);
    void suppress(Index box, Index by, double iou);
    bool isFull() const { return std::ssize(kept_) >= maxOutputs_; }
    NmsResult finish();

private:
    Index maxOutputs_;
    std::vector<Index> kept_;
    NmsResult result_;
};

} // namespace loupe::host
