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

template <class To, class From>
To converted(const From& box) {
    using T = decltype(To::x);
    return {T(box.x), T(box.y), T(box.half_width), T(box.half_height), T(box.cosine), T(box.sine)};
}

/// Calls `work` with a zero of the type that the device would compute in.
auto inArithmetic(const NmsParams& params, auto work) {
    return params.isWide() ? work(0.0) : work(0.0F);
}

template <class T>
void turn(const NmsParams& params, Candidate& box, T x, T y, T width, T height, T angle) {
    if (params.reorderCorners) width = std::fabs(width), height = std::fabs(height);
    const auto turned =
        Overlaps<T>::turned_box(x, y, width, height, angle / static_cast<T>(params.quarterTurn));
    box.turned = converted<Overlaps<double>::Turned>(turned);
    if (!params.isTurned()) return;
    const T across = Overlaps<T>::half_across(turned), down = Overlaps<T>::half_down(turned);
    box.x1 = x - across, box.y1 = y - down, box.x2 = x + across, box.y2 = y + down;
    box.area = 4 * turned.half_width * turned.half_height;
}

Candidate roundedCandidate(const NmsParams& params, auto round, const StoredBox& stored, Index label,
                           Index index) {
    const double a = round(stored[0]), b = round(stored[1]), c = round(stored[2]), d = round(stored[3]);
    const bool shifts = params.hasClasses && params.classOffset;
    const double offset = !shifts ? 0 : round(inArithmetic(params, [&]<class T>(T) -> double {
        return static_cast<T>(label) * static_cast<T>(*params.classOffset);
    }));

    Candidate box{a, b, c, d, 0, index, params.comparesClasses() ? label : 0};
    if (params.isTurned()) {
        inArithmetic(params,
                     [&]<class T>(T) { turn<T>(params, box, a + offset, b + offset, c, d, stored[4]); });
        return box;
    }
    if (params.format == BoxFormat::Xywh) {
        box.x2 = round(a + c);
        box.y2 = round(b + d);
    } else if (params.format == BoxFormat::Cxcywh) {
        box.x1 = round(a - round(c * 0.5));
        box.y1 = round(b - round(d * 0.5));
        box.x2 = round(a + round(c * 0.5));
        box.y2 = round(b + round(d * 0.5));
    } // Yxyx needs nothing: an overlap is the same with its axes swapped.

    if (shifts) {
        for (double* corner : {&box.x1, &box.y1, &box.x2, &box.y2}) *corner = round(*corner + offset);
    }
    if (params.reorderCorners && box.x2 < box.x1) std::swap(box.x1, box.x2);
    if (params.reorderCorners && box.y2 < box.y1) std::swap(box.y1, box.y2);
    box.area =
        round(lengthBetween(params, round, box.x1, box.x2) * lengthBetween(params, round, box.y1, box.y2));
    if (params.measure == OverlapMeasure::Probabilistic) {
        inArithmetic(params, [&]<class T>(T) {
            turn<T>(params, box, round(box.x1 + box.x2) / 2, round(box.y1 + box.y2) / 2, box.x2 - box.x1,
                    box.y2 - box.y1, 0);
        });
    }
    return box;
}

double uprightSharedArea(const NmsParams& params, auto round, const Candidate& a, const Candidate& b) {
    const double width = lengthBetween(params, round, std::max(a.x1, b.x1), std::min(a.x2, b.x2));
    const double height = lengthBetween(params, round, std::max(a.y1, b.y1), std::min(a.y2, b.y2));
    return round((width > 0 ? width : 0) * (height > 0 ? height : 0));
}

double shareOfUnion(const NmsParams& params, auto round, double shared, double total) {
    return round(shared / round(round(total - shared) + round(params.unionEpsilon)));
}

template <class T>
double otherOverlap(const NmsParams& params, auto round, const Candidate& a, const Candidate& b) {
    using Math = Overlaps<T>;
    const double total = round(a.area + b.area);
    if (std::isnan(total)) return total;
    const auto first = converted<typename Math::Turned>(a.turned),
               second = converted<typename Math::Turned>(b.turned);
    if (params.measure == OverlapMeasure::Probabilistic) return Math::probabilistic_iou(first, second);
    if (params.isTurned() && params.insideIsWhole &&
        (Math::encloses(first, second) || Math::encloses(second, first)))
        return 1;
    const double shared =
        params.isTurned() ? Math::turned_shared_area(first, second) : uprightSharedArea(params, round, a, b);
    if (params.measure == OverlapMeasure::OverSmaller) return round(shared / std::min(a.area, b.area));
    const double iou = shareOfUnion(params, round, shared, total);
    if (params.measure == OverlapMeasure::Iou) return iou;
    return round(iou - Math::distance_penalty((round(a.x1 + a.x2) - round(b.x1 + b.x2)) / 2,
                                              (round(a.y1 + a.y2) - round(b.y1 + b.y2)) / 2,
                                              std::max(a.x2, b.x2) - std::min(a.x1, b.x1),
                                              std::max(a.y2, b.y2) - std::min(a.y1, b.y1),
                                              params.distancePower));
}

double roundedOverlap(const NmsParams& params, auto round, const Candidate& a, const Candidate& b) {
    if (params.emptyBoxes == EmptyBoxes::NoOverlap && (a.area <= 0 || b.area <= 0)) return 0;
    const double total = round(a.area + b.area);
    if (params.emptyBoxes == EmptyBoxes::FullOverlap && total <= DBL_EPSILON) return 1;
    if (!params.isPlain())
        return inArithmetic(params, [&]<class T>(T) { return otherOverlap<T>(params, round, a, b); });
    const double iou = shareOfUnion(params, round, uprightSharedArea(params, round, a, b), total);
    return params.precision == IouPrecision::Float64Distance ? 1.0F - static_cast<float>(1 - iou) : iou;
}

} // namespace

StoredBox storedBox(const NmsParams& params, const Buffer& boxes, Index index) {
    const auto from = [&](const auto* all) {
        const auto* own = all + params.numbersPerBox() * (params.firstBox + index);
        return StoredBox{own[0], own[1], own[2], own[3], params.isTurned() ? own[4] : 0};
    };
    return params.wideBoxes ? from(boxes.as<double>()) : from(boxes.as<float>());
}

Candidate makeCandidate(const NmsParams& params, const StoredBox& numbers, Index label, Index index) {
    return withRounding(params.precision,
                        [&](auto round) { return roundedCandidate(params, round, numbers, label, index); });
}

Candidate makeCandidate(const NmsParams& params, const Buffer& boxes, const Buffer& classes, Index index) {
    return makeCandidate(params, storedBox(params, boxes, index),
                         params.hasClasses ? classes.as<Index>()[index] : 0, index);
}

double overlapBetween(const NmsParams& params, const Candidate& a, const Candidate& b) {
    return withRounding(params.precision, [&](auto round) { return roundedOverlap(params, round, a, b); });
}

double gaussianReach(const NmsParams& params) {
    const double hellinger = 1 - params.iouThreshold;
    // The margins allow for float32.
    return 2 * std::sqrt(0.05 - 1.05 * std::log(std::max(1 - hellinger * hellinger - 1e-6, 1e-9)));
}

std::optional<std::array<double, 4>> reachOf(const NmsParams& params, const Candidate& box) {
    using Math = Overlaps<double>;
    constexpr std::array<double, 4> everywhere{-INFINITY, -INFINITY, INFINITY, INFINITY};
    if (std::isnan(box.area) || (params.emptyBoxes == EmptyBoxes::NoOverlap && box.area <= 0))
        return std::nullopt;
    if (params.emptyBoxes == EmptyBoxes::FullOverlap && box.area <= DBL_EPSILON) return everywhere;
    if (!std::isfinite(box.area + box.x1 + box.y1 + box.x2 + box.y2)) return everywhere;
    const Math::Turned& turned = box.turned;
    const auto around = [&](double scale, double across, double down) {
        return std::array{turned.x - scale * across, turned.y - scale * down, turned.x + scale * across,
                          turned.y + scale * down};
    };
    if (params.measure == OverlapMeasure::Probabilistic) {
        if (!Math::is_usual_gaussian(turned)) return everywhere;
        const Math::Spread spread = Math::spread_of(turned);
        return around(gaussianReach(params), std::sqrt(spread.xx), std::sqrt(spread.yy));
    }
    if (params.isTurned()) return around(1.001, Math::half_across(turned), Math::half_down(turned));
    const double extra = params.inclusiveSizes ? 1 : 0;
    if (box.x2 + extra < box.x1 || box.y2 + extra < box.y1) return std::nullopt;
    return std::array{box.x1, box.y1, box.x2 + extra, box.y2 + extra};
}

std::vector<Index> rankCandidates(const NmsParams& params, const Buffer& scores) {
    const float* score = scores.as<float>() + params.firstScore;
    std::vector<Index> order;
    for (Index box = 0; box < params.count; ++box) {
        if (competes(params, score[box])) order.push_back(box);
    }
    if (params.higherIndexFirst) std::ranges::reverse(order);
    std::ranges::stable_sort(order, [&](Index a, Index b) { return scoresBetter(score[a], score[b]); });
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
