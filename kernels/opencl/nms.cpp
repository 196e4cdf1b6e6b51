#include "kernels/nms.h"

#include <bit>
#include <cmath>

#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

constexpr Index blockSize = 512;
/// Waiting now and then lets a run stop, when it is cancelled or has nothing left to do.
constexpr Index blocksBetweenWaits = 8;
/// The size of nms.cl's Candidate, with doubles.
constexpr std::size_t candidateBytes = 56;

// These two are as nms.cl declares them.
struct Rules {
    std::int32_t count, firstBox, firstScore, maxOutputs, maxCandidates;
    BoxFormat format;
    EmptyBoxes emptyBoxes;
    std::int32_t comparesClasses, reorderCorners, inclusiveSizes, throughDistance, higherIndexFirst,
        removedBoxesSuppress, nanScoresFirst, hasScoreThreshold;
    float scoreThreshold, classOffset;
};
struct Tally {
    std::int32_t kept, candidates, suppressors;
};

/// The T that a T must exceed in order to exceed `threshold`, or to reach it. This spares the device doubles.
template <class T>
T strictBound(double threshold, bool orEqual) {
    const auto nearest = static_cast<T>(threshold);
    return nearest > threshold || (orEqual && nearest == threshold) ? std::nextafter(nearest, T(-INFINITY))
                                                                    : nearest;
}

Rules rulesFor(const NmsParams& p) {
    return {int32(p.count),
            int32(p.firstBox),
            int32(p.firstScore),
            int32(p.maxOutputs),
            int32(p.maxCandidates),
            p.format,
            p.emptyBoxes,
            p.comparesClasses(),
            p.reorderCorners,
            p.inclusiveSizes,
            p.precision == IouPrecision::Float64Distance,
            p.higherIndexFirst,
            p.removedBoxesSuppress,
            p.nanScoresFirst,
            p.scoreThreshold.has_value(),
            strictBound<float>(p.scoreThreshold.value_or(0), false),
            p.hasClasses ? p.classOffset : 0};
}

Buffer sortedKeys(const Context& context, const Program& program, const Rules& rules, const Buffer& scores,
                  const Buffer& tally) {
    Device& device = Device::of(context);
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint32_t>(rules.count)));
    const Buffer keys = device.allocate(padded * sizeof(std::uint64_t));
    device.launch(context, program, "make_keys", {padded}, {int32(padded), rules, scores, keys, tally});
    for (Index run = 2; run <= padded; run *= 2) {
        for (Index distance = run / 2; distance > 0; distance /= 2) {
            device.launch(context, program, "sort_pass", {padded / 2},
                          {int32(padded / 2), int32(run), int32(distance), keys});
        }
    }
    return keys;
}

} // namespace

Suppression nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                const Buffer& classes) {
    Device& device = Device::of(context);
    const Index count = params.count;
    const Program program{"nms", typeDefinitions(params.arithmetic()) +
                                     " -D BLOCK=" + std::to_string(blockSize) +
                                     (params.precision == IouPrecision::Float16 ? " -D HALF" : "")};
    const Rules rules = rulesFor(params);
    const auto narrowBound = strictBound<float>(params.iouThreshold, params.suppressAtThreshold);
    const auto wideBound = strictBound<double>(params.iouThreshold, params.suppressAtThreshold);
    const Argument bound = params.isWide() ? Argument(wideBound) : Argument(narrowBound);

    const Buffer tally = device.allocate(sizeof(Tally));
    const Buffer candidates = device.allocate(count * candidateBytes);
    const Buffer suppressorRanks = device.allocate(count * sizeof(std::int32_t));
    const Buffer removedBy = device.allocate(blockSize * sizeof(std::int32_t));
    const Buffer masks = device.allocate(blockSize * blockSize / 8);
    const Buffer kept = device.allocate(count * sizeof(Index));
    const Buffer fates = device.allocate(count);
    const Buffer suppressors = device.allocate(count * sizeof(Index));
    const Buffer overlaps = device.allocate(count * sizeof(float));

    device.launch(context, program, "make_candidates", {count},
                  {rules, sortedKeys(context, program, rules, scores, tally), boxes, classes, candidates,
                   tally, fates, suppressors, overlaps});
    Tally soFar{0, int32(count), 0};
    for (Index first = 0; first < soFar.candidates;) {
        for (Index block = 0; block < blocksBetweenWaits && first < soFar.candidates;
             ++block, first += blockSize) {
            device.launch(context, program, "find_overlaps", {blockSize},
                          {rules, bound, int32(first), candidates, tally, suppressorRanks, removedBy, masks});
            device.launch(context, program, "settle_block", {1},
                          {rules, int32(first), candidates, removedBy, masks, tally, suppressorRanks, kept,
                           fates, suppressors, overlaps});
        }
        soFar = device.await<Tally>(context, tally, "the count of nms");
        if (soFar.kept >= params.maxOutputs) break;
    }

    const Buffer chosen = device.front(kept, soFar.kept * sizeof(Index));
    if (!params.wantsFates) return {chosen, soFar.kept};
    return {chosen, soFar.kept, {}, fates, suppressors, overlaps};
}

} // namespace loupe::opencl
