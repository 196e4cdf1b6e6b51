#include "kernels/nms.h"

#include <algorithm>
#include <cfloat>
#include <unordered_map>
#include <utility>

#include "kernels/cpu/box_grid.h"
#include "kernels/cpu/score_order.h"
#include "kernels/cpu/tiled_nms.h"
#include "kernels/error.h"

// Only a box that is kept needs a search: it marks every later one that it removes. Boxes are met best first,
// so the first mark on a box is from its earliest suppressor.
namespace loupe::cpu {
namespace {

/// So few boxes are quicker to scan whole than to put in a grid.
constexpr std::int32_t mostWithoutGrid = 1200;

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
        } else if (host::overlapsTooMuch(params_, 1) && !settleFew()) {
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

    /// Returns false, and does nothing, unless the boxes are few and ordinary.
    bool settleFew() {
        if (count_ > mostWithoutGrid || !comparesStoredCorners(params_)) return false;
        const BoxBlocks blocks(count_);
        for (std::int32_t box = 0; box < count_; ++box) {
            const Bounds& bounds = boxes_.as<Bounds>()[params_.firstBox + lowHalf(members_[box])];
            if (!isUsual(bounds)) return false;
            blocks.set(box, box, bounds);
        }
        OverlapScan* scan = overlapScan();
        const OverlapRatios ratios = ratiosFor(params_);
        std::array<Overlap, mostWithoutGrid> found;
        // The blocks hold the boxes that are not removed, best first, and some that are.
        std::int32_t place = 0, end = count_, removed = 0;
        inOrder([](std::int32_t) {},
                [&](std::int32_t box) {
                    while (place < end && blocks.numberAt(place) <= box) ++place;
                    if (2 * removed > end - place) {
                        const std::int32_t former = std::exchange(end, place);
                        for (std::int32_t from = place; from < former; ++from) {
                            const bool stays = !blocks.isRemoved(from);
                            blocks.set(end, blocks.numberAt(from), blocks.boundsAt(from));
                            end += stays;
                        }
                        removed = 0;
                    }
                    const Stretch later{place, end, ratios};
                    const Bounds own = boxes_.as<Bounds>()[params_.firstBox + lowHalf(members_[box])];
                    for (const Overlap overlap :
                         std::span(found).first(scan(blocks, {&later, 1}, own, found.data()))) {
                        const std::int32_t other = blocks.numberAt(overlap.place);
                        if (!overlap.isSure && !removes(candidate(box), candidate(other))) continue;
                        suppressors_[other] = box;
                        blocks.remove(overlap.place);
                        ++removed;
                    }
                });
        return true;
    }

    void settleByGrid() {
        BoxGrid grid(context_, params_, count_);
        bool hasEmpty = false;
        const bool takesCorners = comparesStoredCorners(params_);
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
    const auto settle = [&](std::span<const std::uint64_t> members) {
        return Group(context, params, boxes, classes, members).settle();
    };
    if (std::optional<NmsResult> result = nmsByTiles(context, params, boxes, scores, settle))
        return std::move(*result);
    const Scratch<std::uint64_t> ranked = rankByRadix(context, params, scores);
    const Scratch<std::int32_t> suppressors =
        params.comparesClasses() ? settleEachClass(context, params, boxes, classes, ranked) : settle(ranked);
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
