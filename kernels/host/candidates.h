#pragma once

#include <cmath>

#include "kernels/nms.h"

// Every NMS kernel on the host shares these rules: which boxes compete, in what order, and by how much two
// overlap.
namespace loupe::host {

/// A candidate is a box as the IoU sees it, with each number already rounded to the IoU's precision.
struct Candidate {
    double x1, y1, x2, y2;
    double area;
    Index index;
    /// Only boxes of the same group suppress each other.
    Index group;
};

Candidate makeCandidate(const NmsParams& params, const Buffer& boxes, const Buffer& classes, Index index);

inline bool competes(const NmsParams& params, float score) {
    if (params.scoreThreshold) return score > *params.scoreThreshold;
    return params.nanScoresFirst || !std::isnan(score);
}

double intersectionOverUnion(const NmsParams& params, const Candidate& a, const Candidate& b);

inline bool overlapsTooMuch(const NmsParams& params, double iou) {
    return params.suppressAtThreshold ? iou >= params.iouThreshold : iou > params.iouThreshold;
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
