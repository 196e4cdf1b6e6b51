#include "kernels/nms.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <numeric>
#include <unordered_map>

#include "kernels/cpu/box_grid.h"
#include "kernels/error.h"

// Only a box that is kept needs a search: it marks every later one that it removes. Boxes are met best first,
// so the first mark on a box is from its earliest suppressor.
namespace loupe::cpu {
namespace {

constexpr std::int32_t noSuppressor = -1;

/// Returns a key that rises as the score falls, with NaN first and both zeros equal.
std::uint32_t rankKey(float score) {
    const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);
    return std::isnan(score) ? 0 : bits >> 31 != 0 ? bits : 0x7fffffff - bits;
}

/// Sorts by the high half of each entry, with a stable radix sort.
template <int DigitBits>
void sortByKey(const Context& context, Scratch<std::uint64_t>& entries) {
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

void sortByKey(const Context& context, Scratch<std::uint64_t>& entries) {
    return entries.size() < 4096 ? sortByKey<8>(context, entries) : sortByKey<11>(context, entries);
}

std::int32_t lowHalf(std::uint64_t entry) {
    return static_cast<std::int32_t>(entry);
}

/// Returns the candidates, best first, with each one's index in the low half of an entry.
Scratch<std::uint64_t> rankByRadix(const Context& context, const NmsParams& params, const Buffer& scores) {
    Scratch<std::uint64_t> ranked(params.count);
    Index count = 0;
    for (Index i = 0; i < params.count; ++i) {
        const Index box = params.higherIndexFirst ? params.count - 1 - i : i;
        const float score = scores.as<float>()[params.firstScore + box];
        ranked[count] = std::uint64_t{rankKey(score)} << 32 | box;
        count += host::competes(params, score);
    }
    ranked.shorten(count);
    sortByKey(context, ranked);
    ranked.shorten(std::min(count, params.maxCandidates));
    return ranked;
}

/// Runs NMS on candidates that may all suppress each other. They are numbered best first.
class Group {
public:
    Group(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& classes,
          std::span<const std::uint64_t> members)
        : context_(context),
          params_(params),
          boxes_(boxes),
          classes_(classes),
          members_(members),
          count_(static_cast<std::int32_t>(members.size())),
          suppressors_(count_) {
        std::ranges::fill(suppressors_, noSuppressor);
    }

    /// Returns each one's suppressor. It stops once maxOutputs are kept, and leaves later ones unchecked.
    Scratch<std::int32_t> settle() {
        if (host::overlapsTooMuch(params_, 0)) {
            settleWithoutGrid();
        } else if (host::overlapsTooMuch(params_, 1)) {
            settleByGrid();
        }
        return suppressors_;
    }

private:
    host::Candidate candidate(std::int32_t box) const {
        return host::makeCandidate(params_, boxes_, classes_, lowHalf(members_[box]));
    }

    bool removes(const host::Candidate& earlier, const host::Candidate& box) const {
        return host::overlapsTooMuch(params_, host::overlapBetween(params_, earlier, box));
    }

    /// Calls `check` on each box in turn, and then `offer` if it goes on to suppress others.
    void inOrder(auto check, auto offer) {
        Index kept = 0;
        for (std::int32_t box = 0; box < count_ && kept < params_.maxOutputs; ++box) {
            check(box);
            kept += suppressors_[box] == noSuppressor;
            if (suppressors_[box] != noSuppressor && !params_.removedBoxesSuppress) continue;
            throwIfCancelled(context_.stop);
            offer(box);
        }
    }

    /// Where even disjoint boxes suppress each other, one of the first removes all the rest, so no grid is
    /// needed.
    void settleWithoutGrid() {
        std::vector<std::int32_t> earlier;
        const auto check = [&](std::int32_t box) {
            if (box % 1024 == 0) throwIfCancelled(context_.stop);
            const host::Candidate own = candidate(box);
            const auto found = std::ranges::find_if(
                earlier, [&](std::int32_t other) { return removes(candidate(other), own); });
            if (found != earlier.end()) suppressors_[box] = *found;
        };
        inOrder(check, [&](std::int32_t box) { earlier.push_back(box); });
    }

    void settleByGrid() {
        BoxGrid grid(context_, params_, count_);
        bool hasEmpty = false;
        const bool takesCorners = (params_.format == BoxFormat::Xyxy || params_.format == BoxFormat::Yxyx) &&
                                  params_.precision != IouPrecision::Float16 && !params_.inclusiveSizes &&
                                  params_.isPlain() && !params_.wideBoxes &&
                                  (!params_.hasClasses || params_.comparesClasses());
        const Bounds* stored = boxes_.as<Bounds>() + params_.firstBox;
        for (std::int32_t box = 0; box < count_; ++box) {
            if (box % (1 << 16) == 0) throwIfCancelled(context_.stop);
            if (box + 32 < count_) __builtin_prefetch(stored + lowHalf(members_[box + 32]));
            if (takesCorners && grid.tryAddCorners(stored[lowHalf(members_[box])])) continue;
            const host::Candidate next = candidate(box);
            grid.add(next);
            hasEmpty |= next.area <= DBL_EPSILON;
        }
        const bool emptiesOverlap =
            hasEmpty && params_.isPlain() && params_.emptyBoxes == EmptyBoxes::FullOverlap;
        std::int32_t near = 0, far = 0;
        const auto advance = [&](std::int32_t& ahead, Index least) {
            ahead = static_cast<std::int32_t>(std::min<Index>(count_, std::max<Index>(ahead + 1, least)));
            while (ahead < count_ && suppressors_[ahead] != noSuppressor) ++ahead;
            return ahead < count_;
        };
        const auto check = [&](std::int32_t box) {
            if (emptiesOverlap) checkEmpty(box);
        };
        inOrder(check, [&](std::int32_t box) {
            if (emptiesOverlap) offerEmpty(box);
            // A grid past the size of the cache is fetched a few searches ahead.
            if (count_ > 150'000 && advance(near, box + 4)) grid.prefetchBoxes(near);
            if (count_ > 150'000 && advance(far, box + 12)) grid.prefetchCells(far);
            grid.visitOverlaps(box, [&](std::int32_t other, bool isSure) {
                if (other <= box) return true;
                if (!isSure && !removes(candidate(box), candidate(other))) return false;
                suppressors_[other] = box;
                return true;
            });
        });
    }

    // Under FullOverlap, two boxes whose areas add up to nothing overlap wherever they are. The earliest such
    // suppressor is smaller than all before it, so only those are recorded.
    void offerEmpty(std::int32_t box) {
        const double area = candidate(box).area;
        if (smallest_.empty() ? !std::isnan(area) : area < smallest_.back().area)
            smallest_.push_back({box, area});
    }

    void checkEmpty(std::int32_t box) {
        // Inverted boxes have no intersection, which leaves only the rule for empty ones.
        const host::Candidate own{0, 0, -2, -2, candidate(box).area};
        const auto found = std::ranges::partition_point(smallest_, [&](const Smallest& other) {
            return !removes({0, 0, -2, -2, other.area}, own);
        });
        if (found != smallest_.end() && (suppressors_[box] == noSuppressor || found->box < suppressors_[box]))
            suppressors_[box] = found->box;
    }

    struct Smallest {
        std::int32_t box;
        double area;
    };

    const Context& context_;
    const NmsParams& params_;
    const Buffer& boxes_;
    const Buffer& classes_;
    std::span<const std::uint64_t> members_;
    std::int32_t count_;
    Scratch<std::int32_t> suppressors_;
    std::vector<Smallest> smallest_;
};

/// Each class is a problem of its own, and threads share them out. The result gives, for each rank, the rank
/// of its suppressor.
Scratch<std::int32_t> settleEachClass(const Context& context, const NmsParams& params, const Buffer& boxes,
                                      const Buffer& classes, std::span<const std::uint64_t> ranked) {
    const Index count = std::ssize(ranked);
    std::unordered_map<Index, std::uint64_t> numbers;
    Scratch<std::uint64_t> ranks(count);
    for (Index rank = 0; rank < count; ++rank) {
        if (rank % (1 << 14) == 0) throwIfCancelled(context.stop);
        const Index label = classes.as<Index>()[lowHalf(ranked[rank])];
        ranks[rank] = numbers.try_emplace(label, numbers.size()).first->second << 32 | rank;
    }
    sortByKey(context, ranks);
    const Scratch<std::uint64_t> members(count);
    std::vector<Index> starts;
    for (Index place = 0; place < count; ++place) {
        members[place] = ranked[lowHalf(ranks[place])];
        if (place == 0 || ranks[place] >> 32 != ranks[place - 1] >> 32) starts.push_back(place);
    }
    const Index groups = std::ssize(starts);
    starts.push_back(count);

    const Scratch<std::int32_t> suppressors(count);
    context.forTiles(groups, 128 * count / std::max<Index>(1, groups), [&](Index first, Index end) {
        for (Index group = first; group < end; ++group) {
            const Index start = starts[group], size = starts[group + 1] - start;
            const auto within = Group(context, params, boxes, classes, members.subspan(start, size)).settle();
            for (Index i = 0; i < size; ++i)
                suppressors[lowHalf(ranks[start + i])] =
                    within[i] == noSuppressor ? noSuppressor : lowHalf(ranks[start + within[i]]);
        }
    });
    return suppressors;
}

} // namespace

NmsResult nms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores,
              const Buffer& classes) {
    const Scratch<std::uint64_t> ranked = rankByRadix(context, params, scores);
    const Scratch<std::int32_t> suppressors = params.comparesClasses()
                                                  ? settleEachClass(context, params, boxes, classes, ranked)
                                                  : Group(context, params, boxes, classes, ranked).settle();
    host::Verdicts verdicts(params, scores);
    const auto candidateAt = [&](Index rank) {
        return host::makeCandidate(params, boxes, classes, lowHalf(ranked[rank]));
    };
    for (Index rank = 0; rank < std::ssize(ranked) && !verdicts.isFull(); ++rank) {
        if (rank % (1 << 14) == 0) throwIfCancelled(context.stop);
        if (suppressors[rank] == noSuppressor) {
            verdicts.keep(lowHalf(ranked[rank]));
        } else if (params.wantsFates) {
            const host::Candidate by = candidateAt(suppressors[rank]), box = candidateAt(rank);
            verdicts.suppress(box.index, by.index, host::overlapBetween(params, by, box));
        }
    }
    return verdicts.finish();
}

} // namespace loupe::cpu
