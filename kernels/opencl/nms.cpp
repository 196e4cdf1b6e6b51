#include "kernels/nms.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "kernels/host/candidates.h"
#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

constexpr Index blockSize = 512;
/// One work-group sorts this many keys, in 16 KiB of local memory.
constexpr Index sortTile = 2048;
/// This is the size of nms.cl's Candidate when T is double.
constexpr std::size_t candidateBytes = 56;

// These two must match Rules and Tally in nms.cl.
struct NmsRules {
    std::int32_t count, firstBox, firstScore, maxOutputs, maxCandidates;
    BoxFormat format;
    EmptyBoxes emptyBoxes;
    std::int32_t comparesClasses, reorderCorners, inclusiveSizes, throughDistance, higherIndexFirst,
        removedBoxesSuppress, nanScoresFirst, hasScoreThreshold, zeroIouSuppresses;
    float scoreThreshold, classOffset;
};
struct Tally {
    std::int32_t kept, candidates, suppressors;
};

/// Returns the bound for which `value > bound` in T means that the value exceeds `threshold`, or with
/// `orEqual` reaches it. This spares the device doubles.
template <class T>
T strictBound(double threshold, bool orEqual) {
    const auto nearest = static_cast<T>(threshold);
    return nearest > threshold || (orEqual && nearest == threshold) ? std::nextafter(nearest, T(-INFINITY))
                                                                    : nearest;
}

NmsRules rulesFor(const NmsParams& p) {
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
            host::overlapsTooMuch(p, 0),
            strictBound<float>(p.scoreThreshold.value_or(0), false),
            p.hasClasses ? p.classOffset : 0};
}

Buffer sortedKeys(const Context& context, const Program& program, const NmsRules& rules, const Buffer& scores,
                  const Buffer& tally) {
    Device& device = Device::of(context);
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint32_t>(rules.count)));
    const Buffer keys = device.allocate(padded * sizeof(std::uint64_t));
    device.launch(context, program, "make_keys", {padded}, {int32(padded), rules, scores, keys, tally});
    const Index tile = std::min(padded, sortTile);
    const auto sortTiles = [&](Index firstRun, Index lastRun) {
        device.launch(context, program, "sort_tiles",
                      {.items = padded / tile, .cost = 16 * tile, .areGroups = true},
                      {int32(tile), int32(firstRun), int32(lastRun), keys});
    };
    sortTiles(2, tile);
    for (Index run = 2 * tile; run <= padded; run *= 2) {
        for (Index distance = run / 2; distance >= tile; distance /= 2) {
            device.launch(context, program, "sort_pass", {padded / 2},
                          {int32(padded / 2), int32(run), int32(distance), keys});
        }
        sortTiles(run, run);
    }
    return keys;
}

} // namespace

NmsResult nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
              const Buffer& classes) {
    Device& device = Device::of(context);
    const Index count = params.count;
    // A block alone has too few items to fill a GPU, so several share each candidate's search.
    const Index shares = device.isTunedForGpu() ? 64 : 1;
    const Program program{"nms",
                          fmt::format("{} -D BLOCK={} -D SHARES={} -D SORT_TILE={}{}",
                                      typeDefinitions(params.arithmetic()), blockSize, shares, sortTile,
                                      params.precision == IouPrecision::Float16 ? " -D HALF" : "")};
    const NmsRules rules = rulesFor(params);
    const auto narrowBound = strictBound<float>(params.iouThreshold, params.suppressAtThreshold);
    const auto wideBound = strictBound<double>(params.iouThreshold, params.suppressAtThreshold);
    const Argument bound = params.isWide() ? Argument(wideBound) : Argument(narrowBound);

    const Buffer tally = device.allocate(sizeof(Tally));
    const Buffer candidates = device.allocate(count * candidateBytes);
    const Buffer suppressorRanks = device.allocate(count * sizeof(std::int32_t));
    const Buffer bounds = device.allocate(count * 4 * sizeof(float));
    const Buffer edges = device.allocate((count + device.vectorWidth()) * 4 * sizeof(float));
    const Buffer outcome = device.allocate(sizeof(Tally) + sizeof(std::int32_t) + 2 * blockSize / 8);
    const Buffer removedBy = device.allocate(shares * blockSize * sizeof(std::int32_t));
    const Buffer masks = device.allocate(blockSize * blockSize / 8);
    const Buffer kept = device.allocate(count * sizeof(Index));
    const Buffer fates = device.allocate(count);
    const Buffer suppressors = device.allocate(count * sizeof(Index));
    const Buffer overlaps = device.allocate(count * sizeof(float));

    device.launch(context, program, "make_candidates", {count},
                  {rules, bounds, sortedKeys(context, program, rules, scores, tally), boxes, classes,
                   candidates, tally, fates, suppressors, overlaps});
    Tally soFar{0, int32(count), 0};
    for (Index first = 0; first < soFar.candidates;) {
        // Waiting now and then lets a run stop, when it is cancelled or has nothing left to do.
        const Index pairsBetweenWaits = Index{1} << (device.isTunedForGpu() ? 32 : 27);
        const Index blocks =
            std::clamp<Index>(pairsBetweenWaits / blockSize / (soFar.suppressors + 1), 1, 32);
        for (Index block = 0; block < blocks && first < soFar.candidates; ++block, first += blockSize) {
            device.launch(
                context, program, "search_earlier", {shares * blockSize},
                {rules, bound, int32(first), candidates, bounds, tally, edges, suppressorRanks, removedBy});
            device.launch(context, program, "search_block", {blockSize * blockSize / 32},
                          {rules, bound, int32(first), candidates, bounds, tally, removedBy, masks});
            device.launch(context, program, "settle_block", {1},
                          {rules, int32(first), masks, tally, outcome});
            device.launch(context, program, "record_block", {blockSize},
                          {rules, int32(first), candidates, bounds, removedBy, masks, outcome, edges,
                           suppressorRanks, kept, fates, suppressors, overlaps});
        }
        soFar = *device.await(context, tally, "the count of nms").as<Tally>();
        if (soFar.kept >= params.maxOutputs) break;
    }

    const Buffer chosen = device.copyPrefix(kept, soFar.kept * sizeof(Index));
    if (!params.wantsFates) return {chosen, soFar.kept};
    return {chosen, soFar.kept, {}, fates, suppressors, overlaps};
}

} // namespace loupe::opencl
