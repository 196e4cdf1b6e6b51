#pragma once

#include "kernels/cpu/scratch.h"

namespace loupe::cpu {

struct Bounds {
    float left, top, right, bottom;
};

/// Boxes, with each edge in an array of its own. One whose right is -inf touches nothing.
struct Edges {
    Scratch<float> lefts, tops, rights, bottoms;
};

/// Where intersection / (area + area) starts to be possibly, and then surely, too much.
struct Shares {
    float possible, sure;
};

struct Stretch {
    std::int32_t begin, end;
    Shares shares;
};

struct Overlap {
    std::int32_t place;
    bool isSure;
};

/// Lists the boxes of each stretch that touch `box` and possibly overlap it too much. Returns how many it
/// listed; `found` has room for all.
using OverlapScan = Index(const Edges& edges, std::span<const Stretch> stretches, const Bounds& box,
                          Overlap* found);
OverlapScan* overlapScan();

} // namespace loupe::cpu
