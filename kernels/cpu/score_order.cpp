#include "kernels/cpu/score_order.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/error.h"
#include "kernels/host/candidates.h"

namespace loupe::cpu {
namespace {

/// Returns a key that rises as the score falls, with NaN first and both zeros equal.
std::uint32_t rankKey(float score) {
    const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);
    return std::isnan(score) ? 0 : bits >> 31 != 0 ? bits : 0x7fffffff - bits;
}

/// Sorts by the high half of each entry, with a stable radix sort.
template <int DigitBits>
void sortByDigits(const Context& context, Scratch<std::uint64_t>& entries) {
    constexpr int digits = divideUp(32, DigitBits);
    const auto digitOf = [](std::uint64_t entry, int digit) {
        return entry >> (32 + digit * DigitBits) & ((1 << DigitBits) - 1);
    };
    std::array<std::array<std::uint32_t, 1 << DigitBits>, digits> counts{};
    for (const std::uint64_t entry : entries) {
        for (int digit = 0; digit < digits; ++digit) ++counts[digit][digitOf(entry, digit)];
    }
    Scratch<std::uint64_t> other(std::ssize(entries));
    for (int digit = 0; digit < digits && !entries.empty(); ++digit) {
        throwIfCancelled(context.stop);
        auto& starts = counts[digit];
        if (starts[digitOf(entries[0], digit)] == entries.size()) continue;
        std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
        std::uint64_t* sorted = other.data();
        for (const std::uint64_t entry : entries) sorted[starts[digitOf(entry, digit)]++] = entry;
        std::swap(entries, other);
    }
}

} // namespace

void sortByKey(const Context& context, Scratch<std::uint64_t>& entries) {
    return entries.size() < 4096 ? sortByDigits<8>(context, entries) : sortByDigits<11>(context, entries);
}

Scratch<std::uint64_t> rankByRadix(const Context& context, const NmsParams& params, const Buffer& scores,
                                   const std::uint8_t* chosen) {
    Scratch<std::uint64_t> ranked(params.count);
    Index count = 0;
    for (Index i = 0; i < params.count; ++i) {
        const Index box = params.higherIndexFirst ? params.count - 1 - i : i;
        const float score = scores.as<float>()[params.firstScore + box];
        ranked[count] = std::uint64_t{rankKey(score)} << 32 | box;
        count += chosen ? chosen[box] != 0 : host::competes(params, score);
    }
    ranked.shorten(count);
    sortByKey(context, ranked);
    ranked.shorten(std::min(count, params.maxCandidates));
    return ranked;
}

} // namespace loupe::cpu
