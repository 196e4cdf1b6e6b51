#include "kernels/cpu/box_list.h"

#include <cfloat>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/box_list.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The first place in [first, end) whose bounds touch these, or `end`.
Index nextTouching(const std::array<std::vector<float>, 4>& edges, Bounds bounds, Index first, Index end) {
    const hn::ScalableTag<float> d;
    const auto left = hn::Set(d, bounds.left), top = hn::Set(d, bounds.top);
    const auto right = hn::Set(d, bounds.right), bottom = hn::Set(d, bounds.bottom);
    for (Index at = first; at < end; at += hn::Lanes(d)) {
        const auto across =
            hn::And(hn::Le(hn::LoadU(d, &edges[0][at]), right), hn::Ge(hn::LoadU(d, &edges[2][at]), left));
        const auto down =
            hn::And(hn::Le(hn::LoadU(d, &edges[1][at]), bottom), hn::Ge(hn::LoadU(d, &edges[3][at]), top));
        const auto touches = hn::And(across, down);
        if (!hn::AllFalse(d, touches)) return at + hn::FindFirstTrue(d, touches);
    }
    return end;
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(nextTouching);

Bounds BoxList::boundsOf(const host::Candidate& box) const {
    // Under some rules a box suppresses others that it does not touch.
    const bool everywhere = host::overlapsTooMuch(params_, 0) ||
                            (params_.emptyBoxes == EmptyBoxes::FullOverlap && box.area <= DBL_EPSILON);
    if (everywhere) return {-INFINITY, -INFINITY, INFINITY, INFINITY};
    // Rounding keeps order, so bounds that touch as doubles still touch as floats.
    const double extra = params_.inclusiveSizes ? 1 : 0;
    return {static_cast<float>(box.x1), static_cast<float>(box.y1), static_cast<float>(box.x2 + extra),
            static_cast<float>(box.y2 + extra)};
}

void BoxList::add(const host::Candidate& box) {
    const Bounds bounds = boundsOf(box);
    const std::array values{bounds.left, bounds.top, bounds.right, bounds.bottom};
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
        edges_[edge].resize(boxes_.size() + 1 + Buffer::slack / sizeof(float), NAN);
        edges_[edge][boxes_.size()] = values[edge];
    }
    boxes_.push_back(box);
}

BoxList::Hit BoxList::findSuppressor(const host::Candidate& box, Index first) const {
    const Bounds bounds = boundsOf(box);
    const auto next = HWY_DYNAMIC_DISPATCH(nextTouching);
    for (Index at = next(edges_, bounds, first, size()); at < size();
         at = next(edges_, bounds, at + 1, size())) {
        if (boxes_[at].group != box.group) continue;
        const double iou = host::intersectionOverUnion(params_, boxes_[at], box);
        if (host::overlapsTooMuch(params_, iou)) return {boxes_[at].index, iou};
    }
    return {};
}

} // namespace loupe::cpu
#endif
