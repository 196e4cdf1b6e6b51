#include "kernels/host/candidates.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

namespace loupe::host {
namespace {

/// Adding and then subtracting 1.5 * 2^52 times float16's last place rounds away whatever is below that
/// place.
double roundToHalf(double value) {
    if (!(std::fabs(value) < 65520)) return value * INFINITY;
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ff0000000000000);
    const double large = std::max(power, 0x1p-14) * 0x1.8p42;
    return std::copysign((value + large) - large, value);
}

/// Rounding a double's sum, product or quotient to a float gives just what float arithmetic would.
template <class Work>
auto withRounding(IouPrecision precision, Work work) {
    if (precision == IouPrecision::Float32)
        return work([](double value) -> double { return static_cast<float>(value); });
    if (precision == IouPrecision::Float16) return work([](double value) { return roundToHalf(value); });
    return work([](double value) { return value; });
}

double lengthBetween(const NmsParams& params, auto round, double low, double high) {
    return params.inclusiveSizes ? round(round(high - low) + 1) : round(high - low);
}

Candidate roundedCandidate(const NmsParams& params, auto round, const Buffer& boxes, const Buffer& classes,
                           Index index) {
    const float* stored = boxes.as<float>() + 4 * (params.firstBox + index);
    const double a = round(stored[0]), b = round(stored[1]), c = round(stored[2]), d = round(stored[3]);

    Candidate box{a, b, c, d, 0, index, params.comparesClasses() ? classes.as<Index>()[index] : 0};
    if (params.format == BoxFormat::Xywh) {
        box.x2 = round(a + c);
        box.y2 = round(b + d);
    } else if (params.format == BoxFormat::Cxcywh) {
        box.x1 = round(a - round(c * 0.5));
        box.y1 = round(b - round(d * 0.5));
        box.x2 = round(a + round(c * 0.5));
        box.y2 = round(b + round(d * 0.5));
    } // Yxyx needs nothing: an IoU is the same with its axes swapped.

    if (params.hasClasses && params.classOffset != 0) {
        const double offset = round(static_cast<float>(classes.as<Index>()[index]) * params.classOffset);
        for (double* corner : {&box.x1, &box.y1, &box.x2, &box.y2}) *corner = round(*corner + offset);
    }
    if (params.reorderCorners && box.x2 < box.x1) std::swap(box.x1, box.x2);
    if (params.reorderCorners && box.y2 < box.y1) std::swap(box.y1, box.y2);
    box.area =
        round(lengthBetween(params, round, box.x1, box.x2) * lengthBetween(params, round, box.y1, box.y2));
    return box;
}

double roundedIou(const NmsParams& params, auto round, const Candidate& a, const Candidate& b) {
    if (params.emptyBoxes == EmptyBoxes::NoOverlap && (a.area <= 0 || b.area <= 0)) return 0;
    const double total = round(a.area + b.area);
    if (params.emptyBoxes == EmptyBoxes::FullOverlap && total <= DBL_EPSILON) return 1;

    const double width = lengthBetween(params, round, std::max(a.x1, b.x1), std::min(a.x2, b.x2));
    const double height = lengthBetween(params, round, std::max(a.y1, b.y1), std::min(a.y2, b.y2));
    const double shared = round((width > 0 ? width : 0) * (height > 0 ? height : 0));
    const double iou = round(shared / round(total - shared));
    return params.precision == IouPrecision::Float64Distance ? 1.0F - static_cast<float>(1 - iou) : iou;
}

} // namespace

Candidate makeCandidate(const NmsParams& params, const Buffer& boxes, const Buffer& classes, Index index) {
    return withRounding(params.precision,
                        [&](auto round) { return roundedCandidate(params, round, boxes, classes, index); });
}

double intersectionOverUnion(const NmsParams& params, const Candidate& a, const Candidate& b) {
    return withRounding(params.precision, [&](auto round) { return roundedIou(params, round, a, b); });
}

std::vector<Index> rankCandidates(const NmsParams& params, const Buffer& scores) {
    const float* score = scores.as<float>() + params.firstScore;
    std::vector<Index> order;
    for (Index box = 0; box < params.count; ++box) {
        if (competes(params, score[box])) order.push_back(box);
    }
    if (params.higherIndexFirst) std::ranges::reverse(order);
    std::ranges::stable_sort(order, [&](Index a, Index b) {
        return score[a] > score[b] || (std::isnan(score[a]) && !std::isnan(score[b]));
    });
    order.resize(std::min<Index>(std::ssize(order), params.maxCandidates));
    return order;
}

Verdicts::Verdicts(const NmsParams& params, const Buffer& scores) : maxOutputs_(params.maxOutputs) {
    if (!params.wantsFates) return;
    result_.fates = Buffer::allocate(params.count);
    result_.suppressors = Buffer::copyOf(std::vector<Index>(params.count, -1));
    result_.overlaps = Buffer::zeros(params.count * sizeof(float));
    for (Index box = 0; box < params.count; ++box) {
        const bool candidate = competes(params, scores.as<float>()[params.firstScore + box]);
        result_.fates.as<Fate>()[box] = candidate ? Fate::NotReached : Fate::BelowScoreThreshold;
    }
}

void Verdicts::keep(Index box) {
    kept_.push_back(box);
    if (result_.fates) result_.fates.as<Fate>()[box] = Fate::Kept;
}

void Verdicts::suppress(Index box, Index by, double iou) {
    if (!result_.fates) return;
    result_.fates.as<Fate>()[box] = Fate::Suppressed;
    result_.suppressors.as<Index>()[box] = by;
    result_.overlaps.as<float>()[box] = static_cast<float>(iou);
}

NmsResult Verdicts::finish() {
    result_.kept = Buffer::copyOf(kept_);
    result_.count = std::ssize(kept_);
    return result_;
}

} // namespace loupe::host
