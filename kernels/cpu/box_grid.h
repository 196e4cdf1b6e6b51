#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "kernels/cpu/overlap_scan.h"
#include "kernels/host/candidates.h"

namespace loupe::cpu {

/// Returns whether the IoU takes each box's four numbers just as they are stored, as Bounds.
inline bool comparesStoredCorners(const NmsParams& params) {
    return (params.format == BoxFormat::Xyxy || params.format == BoxFormat::Yxyx) && params.isPlain() &&
           !params.wideBoxes && params.precision != IouPrecision::Float16 && !params.inclusiveSizes &&
           (!params.hasClasses || params.comparesClasses());
}

/// Returns false for a box that is flipped, empty, or of an extreme size.
inline bool isUsual(const Bounds& box) {
    const float width = box.right - box.left, height = box.bottom - box.top;
    return (width > 1e-6F) & (width < 1e15F) & (height > 1e-6F) & (height < 1e15F);
}

/// Returns what the IoU of two boxes' float bounds must reach for their real one to be too much.
float leastIouFor(const NmsParams& params);
OverlapRatios ratiosFor(const NmsParams& params);

/// Finds the boxes that a given box may overlap too much, among those not yet removed. Boxes of about one
/// width and height share a layer, which is a grid of their centres. The higher the threshold, the closer two
/// centres and sizes must be, and the fewer cells are read.
/// It is valid only for rules under which an IoU of 0 is never too much.
class BoxGrid {
public:
    /// The boxes are numbered from 0 up to `count`, and each must then be added in turn.
    BoxGrid(const Context& context, const NmsParams& params, Index count);
    void add(const host::Candidate& box);
    /// Adds a box whose corners the IoU takes just as they are, which is quicker than `add`. Returns false,
    /// and adds nothing, for a box of an extreme size.
    bool tryAddCorners(const Bounds& box) {
        if (!isUsual(box)) return false;
        place(box, false);
        return true;
    }

    /// These start to fetch what a search for this box will read: first its cells, and later the boxes in
    /// them.
    void prefetchCells(std::int32_t box) const;
    void prefetchBoxes(std::int32_t box);

    /// Calls `settles(other, isSure)` for every box that may overlap this one too much, itself included.
    /// Those for which it returns true are removed.
    template <class Settles>
    void visitOverlaps(std::int32_t box, Settles settles) {
        for (const Overlap overlap : findOverlaps(box)) {
            // A grid that wraps around may list a box twice.
            if (boxes_.isRemoved(overlap.place) || !settles(boxes_.numberAt(overlap.place), overlap.isSure))
                continue;
            boxes_.remove(overlap.place);
            ++removed_;
        }
    }

private:
    /// The lanes are a box's centre x and y, then half its width and height. Halves cannot overflow.
    using Measures = float __attribute__((vector_size(16)));
    /// The lanes are a column and a row, twice.
    using Cells = std::int32_t __attribute__((vector_size(16)));

    struct Layer {
        /// The float bounds of these boxes say too little about the IoU, so any touch counts as a possible
        /// overlap.
        bool isImprecise = false;
        Measures least, most, total{};
        Index count = 0;

        Measures cellsPerUnit{};
        /// Cells are numbered along rows, and wrap around a table whose size is a power of two.
        std::uint32_t rowStep = 0, slotMask = 0, firstSlot = 0;

        Cells cellsAt(Measures points) const;
        std::uint32_t slotOf(std::uint32_t row, std::uint32_t column) const {
            return (row * rowStep + column) & slotMask;
        }
    };

    static Measures measuresOf(const Bounds& b) {
        return Measures{b.right, b.bottom, b.right, b.bottom} * 0.5F +
               Measures{b.left, b.top, b.left, b.top} * Measures{0.5F, 0.5F, -0.5F, -0.5F};
    }

    /// Returns 0 to 15, with a step for each factor of 8. Lengths from 16 to 128 make one class.
    static int sizeClassOf(float halfLength) {
        return std::clamp(static_cast<int>(std::bit_cast<std::uint32_t>(halfLength) >> 23 & 0xff) - 106, 0,
                          47) /
               3;
    }

    void place(const Bounds& box, bool imprecise) {
        const Measures own = measuresOf(box);
        std::int16_t& index = layerOfSizes_[256 * imprecise + 16 * sizeClassOf(own[2]) + sizeClassOf(own[3])];
        if (index < 0) {
            index = static_cast<std::int16_t>(layers_.size());
            layers_.push_back({imprecise, own, own});
        }
        Layer& layer = layers_[index];
        ++layer.count;
        layer.least = own < layer.least ? own : layer.least;
        layer.most = own > layer.most ? own : layer.most;
        layer.total += own;
        bounds_[added_] = box;
        layerOf_[added_++] = index;
    }

    bool isImprecise(const host::Candidate& box, const Bounds& bounds) const;
    void chooseCells(Layer& layer) const;
    void build();
    void dropRemoved();
    void addStretches(const Layer& layer, Measures box, bool imprecise);
    void findStretches(std::int32_t box);
    std::span<const Overlap> findOverlaps(std::int32_t box);

    const NmsParams& params_;
    const Context& context_;
    OverlapScan* scan_ = overlapScan();
    /// The IoU of two boxes' float bounds must reach this, unless one box is imprecise.
    float leastIou_;
    /// Their centres may then be this far apart for each unit of their half lengths, because an IoU is at
    /// most that of either axis alone.
    float reach_;
    OverlapRatios ratios_;

    std::vector<Layer> layers_;
    std::array<std::int16_t, 512> layerOfSizes_;
    /// These are indexed by box. A box that overlaps nothing is in layer -1.
    Scratch<Bounds> bounds_;
    Scratch<std::int16_t> layerOf_;
    Index added_ = 0;

    /// `boxes_` is sorted by slot, and `starts_` says where each slot's boxes begin.
    Scratch<std::int32_t> starts_;
    BoxBlocks boxes_;
    Index removed_ = 0, scanned_ = 0;

    std::vector<Stretch> stretches_;
    Scratch<Overlap> found_;
};

} // namespace loupe::cpu
