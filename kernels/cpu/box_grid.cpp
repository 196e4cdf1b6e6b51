#include "kernels/cpu/box_grid.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <numeric>

#include "kernels/error.h"

namespace loupe::cpu {
namespace {

/// A layer this small is read whole.
constexpr Index fewBoxes = 64;
/// A loop that reads out of order prefetches this many iterations ahead.
constexpr Index lookAhead = 32;
constexpr OverlapRatios anyTouch{0, INFINITY};

/// It exceeds any difference between the true IoU of two precise boxes and the IoU of their float bounds.
double roundingMargin(const NmsParams& params) {
    return params.precision == IouPrecision::Float16 ? 0x1p-5 : 0x1p-9;
}

/// Rounding keeps order, so bounds that touch as doubles still touch as floats.
float toFinite(double edge) {
    return std::min(std::max(static_cast<float>(edge), -FLT_MAX), FLT_MAX);
}

} // namespace

BoxGrid::Cells BoxGrid::Layer::cellsAt(Measures points) const {
    const Measures limit = Measures{} + 0x1p29F, scaled = points * cellsPerUnit;
    const Measures raised = scaled > -limit ? scaled : -limit;
    return __builtin_convertvector(raised < limit ? raised : limit, Cells);
}

float leastIouFor(const NmsParams& params) {
    return static_cast<float>(std::max(0.0, params.iouThreshold - roundingMargin(params)));
}

OverlapRatios ratiosFor(const NmsParams& params) {
    const auto ratioAt = [](double iou) { return static_cast<float>(iou / (1 + iou)); };
    // In float16 a sum of areas may overflow, and an epsilon may outweigh it, so no overlap is sure.
    const bool isNeverSure = params.precision == IouPrecision::Float16 || params.unionEpsilon != 0;
    return {ratioAt(leastIouFor(params)),
            isNeverSure ? INFINITY : ratioAt(params.iouThreshold + roundingMargin(params))};
}

BoxGrid::BoxGrid(const Context& context, const NmsParams& params, Index count)
    : params_(params),
      context_(context),
      leastIou_(leastIouFor(params)),
      reach_((1 - leastIou_) / (1 + leastIou_)),
      ratios_(ratiosFor(params)),
      bounds_(count),
      layerOf_(count) {
    layerOfSizes_.fill(-1);
}

bool BoxGrid::isImprecise(const host::Candidate& box, const Bounds& bounds) const {
    const double extra = params_.inclusiveSizes ? 1 : 0;
    const auto isExact = [&](double low, double high, float roundedLow, float roundedHigh) {
        const double length = high - low + extra;
        const double error = std::fabs(roundedLow - low) + std::fabs(roundedHigh - high - extra);
        return (length > std::max(extra / 2, 1e-15)) & (length < 1e15) & (error <= length * 0x1p-13);
    };
    const bool underflows = params_.precision == IouPrecision::Float16 && box.area < 0x1p-14;
    return underflows || !isExact(box.x1, box.x2, bounds.left, bounds.right) ||
           !isExact(box.y1, box.y2, bounds.top, bounds.bottom);
}

void BoxGrid::add(const host::Candidate& box) {
    if (!params_.isPlain()) {
        if (const auto reach = host::reachOf(params_, box)) {
            const auto [left, top, right, bottom] = *reach;
            return place({toFinite(left), toFinite(top), toFinite(right), toFinite(bottom)}, true);
        }
        layerOf_[added_++] = -1;
        return;
    }
    const double extra = params_.inclusiveSizes ? 1 : 0;

    // A box with no area, or none that is finite, has an IoU of 0 or NaN with any other.
    if (!(box.area > 0 && box.area < INFINITY) || box.x2 + extra < box.x1 || box.y2 + extra < box.y1) {
        layerOf_[added_++] = -1;
        return;
    }
    const Bounds bounds{toFinite(box.x1), toFinite(box.y1), toFinite(box.x2 + extra),
                        toFinite(box.y2 + extra)};
    place(bounds, isImprecise(box, bounds));
}

// Cells are sized so that a search reads two or three rows. They are narrow, since a row's cells are read as
// one stretch.
void BoxGrid::chooseCells(Layer& layer) const {
    if (layer.count <= fewBoxes) return;
    const auto count = static_cast<double>(layer.count);
    const auto perReach = [&](double totalHalves) {
        return static_cast<float>(
            std::min(count / (2 * totalHalves * (layer.isImprecise ? 1 : reach_)), 1e30));
    };
    const float across = perReach(layer.total[2]), down = 0.4F * perReach(layer.total[3]);
    layer.cellsPerUnit = Measures{across, down, across, down};
    const Cells extents = layer.cellsAt(layer.most) - layer.cellsAt(layer.least) + 1;
    const double cells = static_cast<double>(extents[0]) * extents[1];
    const std::uint32_t slots = std::bit_ceil(static_cast<std::uint32_t>(std::min(cells, count)));
    layer.slotMask = slots - 1;
    // Rows that cannot all have slots of their own start a golden ratio apart, which spreads any run of them.
    const auto size = static_cast<double>(slots);
    layer.rowStep = cells <= size ? extents[0] : static_cast<std::uint32_t>(size * 0.618034) | 1;
}

void BoxGrid::build() {
    // A part is larger than a usual tile, since threads pay only for a grid that has outgrown the cache.
    const auto inParts = [&](Index count, const std::function<void(Index, Index)>& part) {
        context_.forTiles(count, 1, part);
    };
    Index slots = 0, places = 0;
    for (Layer& layer : layers_) {
        chooseCells(layer);
        layer.firstSlot = static_cast<std::uint32_t>(slots);
        slots += static_cast<Index>(layer.slotMask) + 1;
        places += layer.count;
    }
    // This is a counting sort. Boxes that overlap nothing go to a slot past the last, which no search reads.
    starts_ = Scratch<std::int32_t>(slots + 1);
    std::ranges::fill(starts_, 0);
    const Scratch<std::uint32_t> placeOf(added_ + lookAhead);
    std::fill_n(placeOf.begin() + added_, lookAhead, 0);
    inParts(added_, [&](Index begin, Index end) {
        for (Index box = begin; box < end; ++box) {
            placeOf[box] = static_cast<std::uint32_t>(slots);
            if (layerOf_[box] < 0) continue;
            const Layer& layer = layers_[layerOf_[box]];
            const Cells cell = layer.cellsAt(measuresOf(bounds_[box]));
            placeOf[box] = layer.firstSlot + layer.slotOf(cell[1], cell[0]);
        }
    });
    for (Index box = 0; box < added_; ++box) {
        __builtin_prefetch(&starts_[placeOf[box + lookAhead]]);
        ++starts_[placeOf[box]];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    throwIfCancelled(context_.stop);
    for (Index box = 0; box < added_; ++box) {
        __builtin_prefetch(&starts_[placeOf[box + lookAhead]]);
        placeOf[box] = --starts_[placeOf[box]];
    }

    // Moving the box numbers first, and then fetching each one's bounds, touches fewer cache lines out of
    // order.
    const Scratch<std::int32_t> boxAt(added_);
    for (Index box = 0; box < added_; ++box) {
        __builtin_prefetch(&boxAt[placeOf[box + lookAhead]]);
        boxAt[placeOf[box]] = static_cast<std::int32_t>(box);
    }
    boxes_ = BoxBlocks(places);
    inParts(places, [&](Index begin, Index end) {
        for (Index place = begin; place < end; ++place) {
            __builtin_prefetch(&bounds_[boxAt[std::min(place + lookAhead, end - 1)]]);
            boxes_.set(place, boxAt[place], bounds_[boxAt[place]]);
        }
    });
}

void BoxGrid::dropRemoved() {
    std::int32_t from = 0, to = 0;
    for (std::int32_t& start : starts_) {
        for (; from < start; ++from) {
            const bool stays = !boxes_.isRemoved(from);
            boxes_.set(to, boxes_.numberAt(from), boxes_.boundsAt(from));
            to += stays;
        }
        start = to;
    }

    removed_ = scanned_ = 0;
}

void BoxGrid::addStretches(const Layer& layer, Measures box, bool imprecise) {
    const float leastIou = imprecise ? 0 : leastIou_;
    const Cells isNear = (layer.most >= box * leastIou) & (layer.least * leastIou <= box);
    if ((isNear[2] & isNear[3]) == 0) return;

    const std::int32_t* starts = starts_.data() + layer.firstSlot;
    const Index slots = static_cast<Index>(layer.slotMask) + 1;
    const auto addSlots = [&](Index begin, Index end) {
        if (starts[begin] < starts[end])
            stretches_.push_back({starts[begin], starts[end], imprecise ? anyTouch : ratios_});
    };
    if (starts[slots] - starts[0] <= fewBoxes) return addSlots(0, slots);

    const Measures longestNear = leastIou > 0 ? box / leastIou : layer.most;
    const Measures sum = box + (longestNear < layer.most ? longestNear : layer.most);
    const Measures centre{box[0], box[1], box[0], box[1]};
    // The reach is widened to allow for the rounding of every measure.
    const Measures reach = Measures{sum[2], sum[3], sum[2], sum[3]} * ((imprecise ? 1 : reach_) * 1.0001F) +
                           (centre < 0 ? -centre : centre) * 0x1p-21F + FLT_MIN;
    const Measures first = centre - reach, last = centre + reach;
    const Cells from = layer.cellsAt(first > layer.least ? first : layer.least);
    const Cells to = layer.cellsAt(last < layer.most ? last : layer.most);
    const Index columns = to[0] - from[0] + 1, rows = to[1] - from[1] + 1;
    if (columns <= 0 || rows <= 0) return;
    if (columns >= slots || rows > (starts[slots] - starts[0]) / 16 || columns * rows >= slots)
        return addSlots(0, slots);
    for (std::int32_t row = from[1]; row <= to[1]; ++row) {
        const Index begin = layer.slotOf(row, from[0]);
        addSlots(begin, std::min(slots, begin + columns));
        if (begin + columns > slots) addSlots(0, begin + columns - slots);
    }
}

void BoxGrid::findStretches(std::int32_t box) {
    stretches_.clear();
    const bool imprecise = layers_[layerOf_[box]].isImprecise;
    const Measures own = measuresOf(bounds_[box]);
    for (const Layer& layer : layers_) addStretches(layer, own, imprecise || layer.isImprecise);
}

void BoxGrid::prefetchCells(std::int32_t box) const {
    if (layerOf_[box] < 0 || starts_.empty()) return;
    const Layer& layer = layers_[layerOf_[box]];
    const Cells cell = layer.cellsAt(measuresOf(bounds_[box]));
    for (const std::int32_t row : {cell[1] - 1, cell[1], cell[1] + 1})
        __builtin_prefetch(&starts_[layer.firstSlot + layer.slotOf(row, cell[0])]);
}

void BoxGrid::prefetchBoxes(std::int32_t box) {
    if (layerOf_[box] < 0 || starts_.empty()) return;
    stretches_.clear();
    const Layer& layer = layers_[layerOf_[box]];
    addStretches(layer, measuresOf(bounds_[box]), layer.isImprecise);
    for (const Stretch& stretch : stretches_) {
        const Index end = std::min(stretch.end, stretch.begin + 48);
        for (Index place = stretch.begin & -BoxBlocks::blockSize; place < end;
             place += BoxBlocks::blockSize) {
            const char* block = reinterpret_cast<const char*>(&boxes_.blockOf(place));
            for (std::size_t line = 0; line < sizeof(BoxBlocks::Block); line += 64)
                __builtin_prefetch(block + line);
        }
    }
}

std::span<const Overlap> BoxGrid::findOverlaps(std::int32_t box) {
    if (layerOf_[box] < 0) return {};
    if (starts_.empty()) build();
    // In a pile of boxes, most of what a scan reads has been removed. Compacting waits until it costs only a
    // fraction of the scans so far.
    if (removed_ > starts_.back() / 4 && scanned_ > 64 * (starts_.back() + std::ssize(starts_)))
        dropRemoved();

    findStretches(box);
    Index size = 0;
    for (const Stretch& stretch : stretches_) size += stretch.end - stretch.begin;
    scanned_ += size;
    if (size > std::ssize(found_)) found_ = Scratch<Overlap>(2 * size + 256);
    return found_.first(scan_(boxes_, stretches_, bounds_[box], found_.data()));
}

} // namespace loupe::cpu
