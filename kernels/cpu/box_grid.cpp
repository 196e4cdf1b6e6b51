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
constexpr Index boxesBetweenStops = 1 << 16;
constexpr Shares anyTouch{0, INFINITY};

/// From 0 to 15, a step for each factor of 8. One class is 16 to 128.
int sizeClassOf(float length) {
    const auto exponent = static_cast<int>(std::bit_cast<std::uint32_t>(length) >> 23 & 0xff) - 127;
    return std::clamp(exponent + 20, 0, 47) / 3;
}

/// Rounding keeps order, so bounds that touch as doubles still touch as floats.
float toFinite(double edge) {
    return std::min(std::max(static_cast<float>(edge), -FLT_MAX), FLT_MAX);
}

/// How far apart the centres of two lengths may be. An IoU is at most that of either axis alone.
double reachOf(double leastIou, double length, double otherLength) {
    return (length + otherLength) * ((1 - leastIou) / (1 + leastIou) * 0.500001);
}

} // namespace

void BoxGrid::Axis::add(double low, double high) {
    shortest = std::min(shortest, high - low);
    longest = std::max(longest, high - low);
    totalLength += high - low;
    firstCentre = std::min(firstCentre, (low + high) / 2);
    lastCentre = std::max(lastCentre, (low + high) / 2);
}

Index BoxGrid::Axis::cellOf(double centre) const {
    return static_cast<Index>(std::min(std::max(centre * cellsPerUnit, -0x1p40), 0x1p40));
}

BoxGrid::BoxGrid(const NmsParams& params, Index count, std::stop_token stop)
    : params_(params), stop_(std::move(stop)), bounds_(count), layerOf_(count) {
    // More than all of the roundings between the IoU of two boxes that are not rough and that of their
    // floats.
    const bool half = params.precision == IouPrecision::Float16;
    const double doubt = half ? 0x1p-5 : 0x1p-9;
    const auto shareAt = [](double iou) { return static_cast<float>(iou / (1 + iou)); };
    leastIou_ = std::max(0.0, params.iouThreshold - doubt);
    // In float16 a sum of areas may overflow, so no overlap is sure.
    shares_ = {shareAt(leastIou_), half ? INFINITY : shareAt(params.iouThreshold + doubt)};
    layerOfSizes_.fill(-1);
}

bool BoxGrid::isRough(const host::Candidate& box, const Bounds& bounds) const {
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
    const double extra = params_.inclusiveSizes ? 1 : 0;
    const Index number = added_++;
    // With no area, or none that is finite, its IoU with any box is 0 or NaN.
    if (!(box.area > 0 && box.area < INFINITY) || box.x2 + extra < box.x1 || box.y2 + extra < box.y1) {
        layerOf_[number] = -1;
        return;
    }
    const Bounds bounds{toFinite(box.x1), toFinite(box.y1), toFinite(box.x2 + extra),
                        toFinite(box.y2 + extra)};
    const bool rough = isRough(box, bounds);
    std::int16_t& index = layerOfSizes_[256 * rough + 16 * sizeClassOf(bounds.right - bounds.left) +
                                        sizeClassOf(bounds.bottom - bounds.top)];
    if (index < 0) {
        index = static_cast<std::int16_t>(layers_.size());
        layers_.push_back({rough});
    }
    Layer& layer = layers_[index];
    ++layer.count;
    layer.across.add(bounds.left, bounds.right);
    layer.down.add(bounds.top, bounds.bottom);
    bounds_[number] = bounds;
    layerOf_[number] = index;
}

// A search then reads two or three rows. Cells are narrow, since those of a row are read as one stretch.
void BoxGrid::chooseCells(Layer& layer) const {
    if (layer.count <= fewBoxes) return;
    const auto count = static_cast<double>(layer.count);
    for (Axis* axis : {&layer.across, &layer.down}) {
        const double mean = std::max(axis->totalLength / count, 1e-45);
        const double reach = reachOf(layer.isRough ? 0 : leastIou_, mean, mean);
        axis->cellsPerUnit = (axis == &layer.across ? 1 : 0.4) / reach;
    }
    const double cells = static_cast<double>(layer.across.cells()) * static_cast<double>(layer.down.cells());
    const std::uint64_t slots = std::bit_ceil(static_cast<std::uint64_t>(std::min(cells, count)));
    layer.slotMask = slots - 1;
    // Rows that cannot all have slots of their own start a golden ratio apart, which spreads any run of them.
    const auto size = static_cast<double>(slots);
    layer.rowStep = cells <= size ? layer.across.cells() : static_cast<std::uint64_t>(size * 0.618034) | 1;
}

void BoxGrid::build() {
    Index slots = 0, places = 0;
    for (Layer& layer : layers_) {
        chooseCells(layer);
        layer.firstSlot = slots;
        slots += static_cast<Index>(layer.slotMask) + 1;
        places += layer.count;
    }
    starts_ = Scratch<std::int32_t>(slots + 1);
    std::ranges::fill(starts_, 0);
    const Scratch<std::uint32_t> slotOf(added_);
    for (Index box = 0; box < added_; ++box) {
        if (box % boxesBetweenStops == 0) throwIfCancelled(stop_);
        if (layerOf_[box] < 0) continue;
        const Layer& layer = layers_[layerOf_[box]];
        const Bounds& b = bounds_[box];
        slotOf[box] = layer.firstSlot + layer.slotOf(layer.down.cellOf((double{b.top} + b.bottom) / 2),
                                                     layer.across.cellOf((double{b.left} + b.right) / 2));
    }
    for (Index box = 0; box < added_; ++box) {
        if (layerOf_[box] >= 0) ++starts_[slotOf[box]];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

    boxAt_ = Scratch<std::int32_t>(places);
    for (Index box = added_; box-- > 0;) {
        if (box % boxesBetweenStops == 0) throwIfCancelled(stop_);
        if (layerOf_[box] >= 0) boxAt_[--starts_[slotOf[box]]] = static_cast<std::int32_t>(box);
    }
    edges_ = {Scratch<float>(places), Scratch<float>(places), Scratch<float>(places), Scratch<float>(places)};
    for (Index place = 0; place < places; ++place) {
        if (place % boxesBetweenStops == 0) throwIfCancelled(stop_);
        const Bounds b = bounds_[boxAt_[place]];
        edges_.lefts[place] = b.left;
        edges_.tops[place] = b.top;
        edges_.rights[place] = b.right;
        edges_.bottoms[place] = b.bottom;
    }
}

void BoxGrid::dropRemoved() {
    std::int32_t from = 0, to = 0;
    for (std::int32_t& start : starts_) {
        for (; from < start; ++from) {
            const bool stays = edges_.rights[from] != -INFINITY;
            for (Scratch<float>* edge : {&edges_.lefts, &edges_.tops, &edges_.rights, &edges_.bottoms})
                (*edge)[to] = (*edge)[from];
            boxAt_[to] = boxAt_[from];
            to += stays;
        }
        start = to;
    }
    boxAt_.shorten(to);
    removed_ = scanned_ = 0;
}

void BoxGrid::addStretches(const Layer& layer, const Bounds& box, bool rough) {
    const double leastIou = rough ? 0 : leastIou_;
    const double width = double{box.right} - box.left, height = double{box.bottom} - box.top;
    const auto isNear = [&](const Axis& axis, double length) {
        return (axis.longest >= length * leastIou) & (axis.shortest * leastIou <= length);
    };
    if (!isNear(layer.across, width) || !isNear(layer.down, height)) return;

    const std::int32_t* starts = starts_.data() + layer.firstSlot;
    const Index slots = static_cast<Index>(layer.slotMask) + 1;
    const auto addSlots = [&](Index begin, Index end) {
        stretches_.push_back({starts[begin], starts[end], rough ? anyTouch : shares_});
    };
    if (starts[slots] - starts[0] <= fewBoxes) return addSlots(0, slots);

    const auto cellsNear = [&](const Axis& axis, double low, double length) {
        const double longest = leastIou > 0 ? std::min(axis.longest, length / leastIou) : axis.longest;
        const double centre = low + length / 2, reach = reachOf(leastIou, length, longest);
        return std::pair(axis.cellOf(std::max(centre - reach, axis.firstCentre)),
                         axis.cellOf(std::min(centre + reach, axis.lastCentre)) + 1);
    };
    const auto [firstColumn, endColumn] = cellsNear(layer.across, box.left, width);
    const auto [firstRow, endRow] = cellsNear(layer.down, box.top, height);
    const Index columns = endColumn - firstColumn, rows = endRow - firstRow;
    if (columns <= 0 || rows <= 0) return;
    if (columns >= slots || rows > (starts[slots] - starts[0]) / 16 || columns * rows >= slots)
        return addSlots(0, slots);
    for (Index row = firstRow; row < endRow; ++row) {
        const Index begin = layer.slotOf(row, firstColumn);
        addSlots(begin, std::min(slots, begin + columns));
        if (begin + columns > slots) addSlots(0, begin + columns - slots);
    }
}

std::span<const Overlap> BoxGrid::findOverlaps(std::int32_t box) {
    if (layerOf_[box] < 0) return {};
    if (starts_.empty()) build();
    // On a pile, most of what is read has been removed. Dropping it costs a part of what reading it has.
    if (removed_ > std::ssize(boxAt_) / 4 && scanned_ > 64 * (std::ssize(boxAt_) + std::ssize(starts_)))
        dropRemoved();

    stretches_.clear();
    const bool rough = layers_[layerOf_[box]].isRough;
    for (const Layer& layer : layers_) addStretches(layer, bounds_[box], rough || layer.isRough);
    Index size = 0;
    for (const Stretch& stretch : stretches_) size += stretch.end - stretch.begin;
    scanned_ += size;
    if (size > std::ssize(found_)) found_ = Scratch<Overlap>(2 * size + 256);
    return found_.first(scan_(edges_, stretches_, bounds_[box], found_.data()));
}

} // namespace loupe::cpu
