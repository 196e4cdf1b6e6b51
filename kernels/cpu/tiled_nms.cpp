#include "kernels/cpu/tiled_nms.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "kernels/cpu/box_grid.h"
#include "kernels/cpu/score_order.h"
#include "kernels/error.h"

// A box belongs to the tile that has its centre. It is unsure if it could overlap a box of another tile too
// much, or if a better box that is unsure does so, unless a box that is surely kept removes it. Only unsure
// boxes can then remove unsure boxes, so those are one smaller problem.
namespace loupe::cpu {
namespace {

constexpr Index boxesPerTile = 12'000;
constexpr Index leastTiledBoxes = 30'000;
constexpr Index mostTilesAcross = 15;
constexpr Index boxesPerChunk = 1 << 14;
/// A box's code is its tile, with this bit if it is near the tile's border.
constexpr std::uint16_t nearBorder = 1 << 8, noTile = 255;

/// Cuts one axis into equal bands.
struct Bands {
    Bands(std::vector<float> centres, Index bands) : last(static_cast<float>(bands - 1)) {
        std::ranges::sort(centres);
        // A few strays must not stretch the bands.
        const float low = centres[centres.size() / 100],
                    high = centres[centres.size() - 1 - centres.size() / 100];
        const float span = std::max((high - low) / 0.98F, 1e-6F);
        origin = low - span / 100;
        perUnit = static_cast<float>(bands) / span;
    }

    int at(float point) const {
        return static_cast<int>(std::min(std::max((point - origin) * perUnit, 0.0F), last));
    }

    float last, origin = 0, perUnit = 0;
};

class TiledNms {
public:
    TiledNms(const Context& context, const NmsParams& params, const Buffer& boxes, const Buffer& scores)
        : context_(context),
          params_(params),
          boxes_(boxes),
          scores_(scores),
          bounds_(boxes.as<Bounds>() + params.firstBox),
          score_(scores.as<float>() + params.firstScore) {}

    /// Returns false if a sample shows that tiles would not pay, or if a box is not usual.
    bool divide() {
        std::array<std::vector<float>, 2> centres;
        std::vector<Index> sample;
        const Index step = params_.count / 512;
        for (Index box = 0; box < params_.count; box += step) {
            if (!host::competes(params_, score_[box])) continue;
            if (!isUsual(bounds_[box])) return false;
            sample.push_back(box);
            centres[0].push_back(bounds_[box].left / 2 + bounds_[box].right / 2);
            centres[1].push_back(bounds_[box].top / 2 + bounds_[box].bottom / 2);
        }
        const Index expected = std::ssize(sample) * step;
        if (expected < leastTiledBoxes) return false;
        across_ = std::clamp<Index>(std::lround(std::sqrt(expected / boxesPerTile)), 2, mostTilesAcross);
        const Bands columns(centres[0], across_), rows(centres[1], across_);
        // The other box is at most 1 / IoU times as long, which bounds how far away its centre is.
        const float reach = 0.501F * (1 - leastIouFor(params_)) / leastIouFor(params_);
        const auto codeOf = [=, across = static_cast<int>(across_)](const Bounds& box) {
            const float x = box.left / 2 + box.right / 2, y = box.top / 2 + box.bottom / 2;
            const float dx = (box.right - box.left) * reach + std::fabs(x) * 0x1p-21F,
                        dy = (box.bottom - box.top) * reach + std::fabs(y) * 0x1p-21F;
            const bool crosses =
                (columns.at(x - dx) != columns.at(x + dx)) | (rows.at(y - dy) != rows.at(y + dy));
            return static_cast<std::uint16_t>(rows.at(y) * across + columns.at(x) +
                                              (crosses ? nearBorder : 0));
        };
        const auto isNearBorder = [&](Index box) { return codeOf(bounds_[box]) >= nearBorder; };
        return 2 * std::ranges::count_if(sample, isNearBorder) < std::ssize(sample) && sortIntoTiles(codeOf);
    }

    NmsResult settle(const SettleRanked& settleRanked) {
        isKept_ = Buffer::zeros(params_.count);
        isUnsure_ = Buffer::zeros(params_.count);
        suppressors_ = Scratch<std::int32_t>(params_.wantsFates ? params_.count : 0);
        context_.forTiles(across_ * across_, maxElements, [&](Index tile, Index) { settleTile(tile); });

        const Scratch<std::uint64_t> unsure =
            rankByRadix(context_, params_, scores_, isUnsure_.as<std::uint8_t>());
        const Scratch<std::int32_t> by = settleRanked(unsure);
        for (Index rank = 0; rank < std::ssize(unsure); ++rank) {
            isKept_.as<std::uint8_t>()[lowHalf(unsure[rank])] = by[rank] == noSuppressor;
            if (params_.wantsFates && by[rank] != noSuppressor)
                suppressors_[lowHalf(unsure[rank])] = lowHalf(unsure[by[rank]]);
        }
        host::Verdicts verdicts(params_, scores_);
        for (const std::uint64_t entry : rankByRadix(context_, params_, scores_, isKept_.as<std::uint8_t>()))
            verdicts.keep(lowHalf(entry));
        context_.forTiles(params_.wantsFates ? params_.count : 0, 64, [&](Index begin, Index end) {
            for (Index box = begin; box < end; ++box) {
                if (isKept_.as<std::uint8_t>()[box] == 0 && host::competes(params_, score_[box]))
                    verdicts.suppress(box, suppressors_[box],
                                      overlapOf(params_, boxes_, suppressors_[box], box));
            }
        });
        return verdicts.finish();
    }

private:
    static double overlapOf(const NmsParams& params, const Buffer& boxes, Index better, Index box) {
        return host::overlapBetween(params, host::makeCandidate(params, boxes, {}, better),
                                    host::makeCandidate(params, boxes, {}, box));
    }

    /// This is a counting sort, so a tile has its boxes in the order of their numbers.
    bool sortIntoTiles(const auto& codeOf) {
        const Scratch<std::uint16_t> codes(params_.count);
        std::vector<std::array<std::int32_t, noTile + 1>> next(divideUp(params_.count, boxesPerChunk));
        const auto forEachChunk = [&](const auto& work) {
            context_.forTiles(std::ssize(next), maxElements, [&](Index chunk, Index) {
                work(next[chunk], chunk * boxesPerChunk,
                     std::min(params_.count, (chunk + 1) * boxesPerChunk));
            });
        };
        std::atomic<bool> areUsual = true;
        forEachChunk([&](auto& counts, Index begin, Index end) {
            for (Index box = begin; box < end; ++box) {
                const bool competes = host::competes(params_, score_[box]);
                if (competes && !isUsual(bounds_[box])) return void(areUsual = false);
                codes[box] = competes ? codeOf(bounds_[box]) : noTile;
                ++counts[codes[box] % nearBorder];
            }
        });
        if (!areUsual) return false;
        starts_.assign(1, 0);
        for (Index tile = 0; tile < across_ * across_; ++tile) {
            std::int32_t place = starts_.back();
            for (auto& counts : next) place += std::exchange(counts[tile], place);
            starts_.push_back(place);
        }
        tiledBoxes_ = Buffer::allocate(starts_.back() * sizeof(Bounds));
        tiledScores_ = Buffer::allocate(starts_.back() * sizeof(float));
        numbers_ = Scratch<std::int32_t>(starts_.back());
        forEachChunk([&](auto& places, Index begin, Index end) {
            for (auto box = static_cast<std::int32_t>(begin); box < end; ++box) {
                if (codes[box] == noTile) continue;
                const std::int32_t place = places[codes[box] % nearBorder]++;
                tiledBoxes_.as<Bounds>()[place] = bounds_[box];
                tiledScores_.as<float>()[place] = score_[box];
                numbers_[place] = codes[box] >= nearBorder ? ~box : box;
            }
        });
        return true;
    }

    void settleTile(Index tile) const {
        NmsParams own = params_;
        own.firstBox = own.firstScore = starts_[tile];
        own.count = starts_[tile + 1] - starts_[tile];
        // This thread is the tile's only one.
        const auto alone = makeReferenceBackend();
        const Context context{*alone, context_.stop};
        const Scratch<std::uint64_t> ranked = rankByRadix(context, own, tiledScores_);
        const auto count = static_cast<std::int32_t>(own.count);
        BoxGrid grid(context, own, count);
        const Scratch<std::int32_t> numbers(count), by(count);
        const Scratch<bool> isUnsure(count);
        for (std::int32_t rank = 0; rank < count; ++rank) {
            const Index place = own.firstBox + lowHalf(ranked[rank]);
            grid.tryAddCorners(tiledBoxes_.as<Bounds>()[place]);
            isUnsure[rank] = numbers_[place] < 0;
            numbers[rank] = std::max(numbers_[place], ~numbers_[place]);
            by[rank] = noSuppressor;
        }
        for (std::int32_t rank = 0; rank < count; ++rank) {
            if (by[rank] != noSuppressor) {
                if (!params_.wantsFates) continue;
                suppressors_[numbers[rank]] = numbers[by[rank]];
                // An unsure box may yet prove to be the earlier suppressor.
                if (isUnsure[rank])
                    isUnsure_.as<std::uint8_t>()[numbers[rank]] =
                        isUnsure_.as<std::uint8_t>()[numbers[by[rank]]] = 1;
                continue;
            }
            throwIfCancelled(context.stop);
            (isUnsure[rank] ? isUnsure_ : isKept_).as<std::uint8_t>()[numbers[rank]] = 1;
            grid.visitOverlaps(rank, [&](std::int32_t other, bool isSure) {
                if (other <= rank) return true;
                if (isUnsure[rank]) {
                    isUnsure[other] = true;
                    return false;
                }
                if (!isSure && !host::overlapsTooMuch(own, overlapOf(own, tiledBoxes_, lowHalf(ranked[rank]),
                                                                     lowHalf(ranked[other]))))
                    return false;
                by[other] = rank;
                return true;
            });
        }
    }

    const Context& context_;
    const NmsParams& params_;
    const Buffer& boxes_;
    const Buffer& scores_;
    const Bounds* bounds_;
    const float* score_;

    Index across_ = 0;
    std::vector<std::int32_t> starts_;
    /// These are sorted by tile. A number has its bits flipped if the box is near the border.
    Buffer tiledBoxes_, tiledScores_;
    Scratch<std::int32_t> numbers_;

    /// These go by a box's number.
    Buffer isKept_, isUnsure_;
    Scratch<std::int32_t> suppressors_;
};

} // namespace

std::optional<NmsResult> nmsByTiles(const Context& context, const NmsParams& params, const Buffer& boxes,
                                    const Buffer& scores, const SettleRanked& settle) {
    const bool applies = params.count >= leastTiledBoxes && comparesStoredCorners(params) &&
                         !params.hasClasses && !params.removedBoxesSuppress &&
                         std::min(params.maxOutputs, params.maxCandidates) >= params.count &&
                         params.iouThreshold >= 0.1 && params.iouThreshold < 1;
    if (!applies) return std::nullopt;
    TiledNms tiled(context, params, boxes, scores);
    return tiled.divide() ? std::optional(tiled.settle(settle)) : std::nullopt;
}

} // namespace loupe::cpu
