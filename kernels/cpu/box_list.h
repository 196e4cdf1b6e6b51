#pragma once

#include "kernels/host/candidates.h"

namespace loupe::cpu {

struct Bounds {
    float left, top, right, bottom;
};

/// Boxes that can suppress later ones. Vectors rule out those that do not touch a candidate, and only the
/// rest need an IoU.
class BoxList {
public:
    struct Hit {
        Index box = -1;
        double iou = 0;
    };

    explicit BoxList(const NmsParams& params) : params_(params) {}

    Index size() const { return std::ssize(boxes_); }
    void add(const host::Candidate& box);

    /// The earliest box, from place `first` on, that overlaps this one too much.
    Hit findSuppressor(const host::Candidate& box, Index first) const;

private:
    Bounds boundsOf(const host::Candidate& box) const;

    const NmsParams& params_;
    std::vector<host::Candidate> boxes_;
    /// Lefts, tops, rights and bottoms, each padded by a vector of boxes that touch nothing.
    std::array<std::vector<float>, 4> edges_;
};

} // namespace loupe::cpu
