#include "kernels/nms.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/device_fault.h"
#include "kernels/host/candidates.h"
#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

constexpr Index ranksPerRun = 16;
constexpr Index radixDigits = 256;
/// Up to this many keys are sorted by counting.
constexpr Index fewKeys = 1024;
/// A search reads about this many boxes.
constexpr Index searchCost = 16;

// These two must match their namesakes in the kernels.
template <class T>
struct NmsRules {
    T suppressAbove, classOffset, unionEpsilon, quarterTurn, distancePower;
    float scoreThreshold, gaussianReach, leastRatio, closeness;
    std::int32_t count, firstBox, firstScore, maxOutputs, maxCandidates, slots;
    BoxFormat format;
    OverlapMeasure measure;
    EmptyBoxes emptyBoxes;
    std::int32_t comparesClasses, shiftsClasses, reorderCorners, inclusiveSizes, throughDistance,
        insideIsWhole;
    std::int32_t higherIndexFirst, removedBoxesSuppress, nanScoresFirst, hasScoreThreshold, wantsFates;
};
struct Tally {
    std::int32_t kept, hasWaiting, wasCutShort;
    std::uint32_t levels[2];
};

/// Returns the bound for which `value > bound` in T means that the value exceeds `threshold`, or with
/// `orEqual` reaches it. This spares the device doubles.
template <class T>
T strictBound(double threshold, bool orEqual) {
    const auto nearest = static_cast<T>(threshold);
    return nearest > threshold || (orEqual && nearest == threshold) ? std::nextafter(nearest, T(-INFINITY))
                                                                    : nearest;
}

template <class T>
Buffer rulesFor(const NmsParams& p, Index slots) {
    // An IoU is at most that of either axis alone, to within its rounding.
    const bool boundsIou = p.isPlain() && !p.inclusiveSizes && p.precision != IouPrecision::Float16;
    const auto leastIou = static_cast<float>(boundsIou ? std::max(0.0, p.iouThreshold - 0x1p-9) : 0);
    return Buffer::copyOf(std::vector<NmsRules<T>>{{strictBound<T>(p.iouThreshold, p.suppressAtThreshold),
                                                    static_cast<T>(p.classOffset.value_or(0)),
                                                    static_cast<T>(p.unionEpsilon),
                                                    static_cast<T>(p.quarterTurn),
                                                    static_cast<T>(p.distancePower),
                                                    strictBound<float>(p.scoreThreshold.value_or(0), false),
                                                    static_cast<float>(host::gaussianReach(p)),
                                                    leastIou,
                                                    (1 - leastIou) / (1 + leastIou),
                                                    int32(p.count),
                                                    int32(p.firstBox),
                                                    int32(p.firstScore),
                                                    int32(p.maxOutputs),
                                                    int32(p.maxCandidates),
                                                    int32(slots),
                                                    p.format,
                                                    p.measure,
                                                    p.emptyBoxes,
                                                    p.comparesClasses(),
                                                    p.hasClasses && p.classOffset,
                                                    p.reorderCorners,
                                                    p.inclusiveSizes,
                                                    p.precision == IouPrecision::Float64Distance,
                                                    p.insideIsWhole,
                                                    p.higherIndexFirst,
                                                    p.removedBoxesSuppress,
                                                    p.nanScoresFirst,
                                                    p.scoreThreshold.has_value(),
                                                    p.wantsFates}});
}

/// Launches the kernels of one problem.
class NmsLaunches {
public:
    NmsLaunches(const Context& context, const NmsParams& params)
        : context_(context),
          count_(params.count),
          definitions_(fmt::format("{} -D STORED={} -D RUN={}{}{}", typeDefinitions(params.arithmetic()),
                                   params.wideBoxes ? "double" : "float", ranksPerRun,
                                   params.precision == IouPrecision::Float16 ? " -D HALF" : "",
                                   params.isPlain() ? " -D PLAIN" : "")) {}

    void operator()(const char* kernel, Work work, std::initializer_list<Argument> arguments) const {
        Device::of(context_).launch(context_, {"overlaps candidates nms", definitions_}, kernel, work,
                                    arguments);
    }

    Buffer forEachBox(std::size_t bytes) const { return Device::of(context_).allocate(count_ * bytes); }
    /// The root balances the loops within a chunk and those over all chunks.
    Index chunkLength() const { return std::max<Index>(256, std::lround(std::sqrt(count_))); }
    Index chunks() const { return divideUp(count_, chunkLength()); }

    /// Sorts by the lowest `bits` of the high halves.
    Buffer sorted(Buffer keys, int bits) const {
        Device& device = Device::of(context_);
        const Program program{"sort", ""};
        Buffer other = forEachBox(sizeof(std::uint64_t));
        if (count_ <= fewKeys) {
            device.launch(context_, program, "sort_by_counting", {count_}, {int32(count_), keys, other});
            return other;
        }
        const Buffer counts = device.allocate((chunks() + 1) * radixDigits * sizeof(std::int32_t));
        const std::int32_t parts = int32(chunks()), length = int32(chunkLength()), count = int32(count_);
        for (std::int32_t shift = 32; shift < 32 + bits; shift += 8) {
            device.launch(context_, program, "count_digits", {parts, length},
                          {parts, length, count, shift, keys, counts});
            device.launch(context_, program, "sum_digits", {radixDigits}, {parts, counts});
            device.launch(context_, program, "place_digits", {parts, length},
                          {parts, length, count, shift, keys, counts, other});
            std::swap(keys, other);
        }
        return keys;
    }

private:
    const Context& context_;
    Index count_;
    std::string definitions_;
};

} // namespace

NmsResult nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
              const Buffer& classes) {
    Device& device = Device::of(context);
    const NmsLaunches launch(context, params);
    const Index count = params.count;
    const auto slots = std::bit_floor(static_cast<std::uint32_t>(count));
    const Buffer rules =
        device.upload(params.isWide() ? rulesFor<double>(params, slots) : rulesFor<float>(params, slots));
    const Buffer tally = device.upload(Buffer::zeros(sizeof(Tally)));

    const Buffer firsts = launch.forEachBox(sizeof(std::int32_t));
    Buffer ranked = launch.forEachBox(sizeof(std::uint64_t));
    launch("make_keys", {count}, {rules, scores, ranked, firsts});
    ranked = launch.sorted(ranked, 32);
    const auto gathered = [&](const Buffer& keys, const std::array<Buffer, 2>& from, bool areGiven) {
        const std::array to{launch.forEachBox(params.numbersPerBox() * (params.wideBoxes ? 8 : 4)),
                            launch.forEachBox(params.hasClasses ? sizeof(Index) : 0)};
        launch("gather_boxes", {count}, {rules, int32(areGiven), keys, from[0], from[1], to[0], to[1]});
        return to;
    };
    std::array ordered = gathered(ranked, {boxes, classes}, true);
    Buffer entries = launch.forEachBox(sizeof(std::uint64_t));
    launch("choose_slots", {divideUp(count, ranksPerRun), ranksPerRun},
           {rules, ranked, ordered[0], ordered[1], entries, tally});
    entries = launch.sorted(entries, static_cast<int>(std::bit_width(slots)));
    ordered = gathered(entries, ordered, false);

    const Buffer places = launch.forEachBox(sizeof(std::int32_t)),
                 blockers = launch.forEachBox(sizeof(std::int32_t));
    const Buffer candidates =
        launch.forEachBox(sizeof(Index) + (params.isPlain() ? 6 : 12) * sizeOf(params.arithmetic()));
    const Buffer reaches = launch.forEachBox(4 * sizeof(float));
    Buffer states = launch.forEachBox(1), nextStates = launch.forEachBox(1);
    launch("fill_places", {count},
           {rules, ranked, ordered[0], ordered[1], entries, firsts, places, candidates, reaches, blockers,
            states});

    // The longest chain in a crowd grows with the logarithm of its size. A CPU is nearly as quick on one
    // item.
    const int rounds =
        std::max(1, (static_cast<int>(std::bit_width(slots)) - 8) * (device.isTunedForGpu() ? 3 : 1));
    for (int round = 1; round <= rounds; ++round) {
        launch("settle_round", {count, round == 1 ? searchCost : 1},
               {rules, tally, entries, firsts, places, candidates, reaches, blockers, states, nextStates,
                int32(round == rounds)});
        std::swap(states, nextStates);
    }
    const Index ranksAtOnce = std::min(count, device.mostTurns() / searchCost);
    for (Index first = 0; first < count; first += ranksAtOnce)
        launch("settle_rest", {1},
               {rules, tally, entries, firsts, places, candidates, reaches, blockers, states, int32(first),
                int32(std::min(count, first + ranksAtOnce))});

    const std::int32_t chunks = int32(launch.chunks()), length = int32(launch.chunkLength());
    const Buffer counts = device.allocate(chunks * sizeof(std::int32_t)),
                 kept = launch.forEachBox(sizeof(Index));
    const auto ifWanted = [&](std::size_t bytes) { return launch.forEachBox(params.wantsFates ? bytes : 0); };
    const Buffer fates = ifWanted(1), suppressors = ifWanted(sizeof(Index)),
                 overlaps = ifWanted(sizeof(float));
    launch("count_kept", {chunks, length}, {chunks, length, int32(count), places, states, counts});
    launch("list_kept", {chunks, length},
           {rules, tally, entries, firsts, places, candidates, reaches, blockers, states, chunks, length,
            counts, ranked, kept, fates, suppressors, overlaps});

    const Tally outcome = *device.await(context, tally, "the count of nms").as<Tally>();
    if (outcome.wasCutShort) throw DeviceFault("the OpenCL device cannot run so long a loop");
    const Index keptCount = outcome.kept;
    const Buffer chosen = device.copyPrefix(kept, keptCount * sizeof(Index));
    if (!params.wantsFates) return {chosen, keptCount};
    return {chosen, keptCount, {}, fates, suppressors, overlaps};
}

} // namespace loupe::opencl
