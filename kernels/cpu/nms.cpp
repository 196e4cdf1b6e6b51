#include "kernels/nms.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/cpu/box_list.h"

namespace loupe::cpu {
namespace {

/// Rises as the score falls, with NaN first and both zeros equal.
std::uint32_t rankKey(float score) {
    if (std::isnan(score)) return 0;
    const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);
    return bits >> 31 != 0 ? bits : 0x7fffffff - bits;
}

/// A stable radix sort, with each key in the high half and its box in the low.
std::vector<std::uint64_t> rankByRadix(const NmsParams& params, const Buffer& scores) {
    std::vector<std::uint64_t> ranked;
    for (Index i = 0; i < params.count; ++i) {
        const Index box = params.higherIndexFirst ? params.count - 1 - i : i;
        const float score = scores.as<float>()[params.firstScore + box];
        if (host::competes(params, score)) ranked.push_back(std::uint64_t{rankKey(score)} << 32 | box);
    }
    std::vector<std::uint64_t> other(ranked.size());
    for (int shift = 32; shift < 64; shift += 8) {
        std::array<std::size_t, 257> starts{};
        for (const std::uint64_t entry : ranked) ++starts[(entry >> shift & 0xff) + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const std::uint64_t entry : ranked) other[starts[entry >> shift & 0xff]++] = entry;
        ranked.swap(other);
    }
    ranked.resize(std::min<Index>(std::ssize(ranked), params.maxCandidates));
    return ranked;
}

} // namespace

// Threads test a block of candidates against the boxes kept before it. Only what is kept within the block
// is left for the greedy pass, which has to go in order.
Suppression nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
                const Buffer& classes) {
    constexpr Index blockSize = 1024;
    const std::vector<std::uint64_t> ranked = rankByRadix(params, scores);
    host::Verdicts verdicts(params, scores);
    BoxList suppressors(params);
    std::vector<host::Candidate> block(blockSize);
    std::vector<BoxList::Hit> hits(blockSize);

    for (Index first = 0; first < std::ssize(ranked) && !verdicts.isFull(); first += blockSize) {
        const Index count = std::min(blockSize, std::ssize(ranked) - first);
        const Index known = suppressors.size();
        context.forTiles(count, known, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
                block[i] = host::makeCandidate(params, boxes, classes,
                                               static_cast<std::uint32_t>(ranked[first + i]));
                hits[i] = suppressors.findSuppressor(block[i], 0);
            }
        });
        for (Index i = 0; i < count && !verdicts.isFull(); ++i) {
            const BoxList::Hit hit = hits[i].box >= 0 ? hits[i] : suppressors.findSuppressor(block[i], known);
            if (hit.box < 0) {
                verdicts.keep(block[i].index);
            } else {
                verdicts.suppress(block[i].index, hit.box, hit.iou);
            }
            if (hit.box < 0 || params.removedBoxesSuppress) suppressors.add(block[i]);
        }
    }
    return verdicts.finish();
}

} // namespace loupe::cpu
