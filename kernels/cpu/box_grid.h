#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "kernels/cpu/overlap_scan.h"
#include "kernels/host/candidates.h"

namespace loupe::cpu {

/// Finds the boxes that one may overlap too much, among those not yet removed. Boxes of about one width and
/// height share a layer, which is a grid of their centres. The higher the threshold, the closer two centres
/// and sizes must be, and the fewer cells are read. For rules under which an IoU of 0 is never too much.
class BoxGrid {
public:
    /// For boxes numbered from 0 up to `count`, each of which is then given to `add` in turn.
    BoxGrid(const Context& context, const NmsParams& params, Index count);
    void add(const host::Candidate& box);
    /// The quick way, for a box whose corners the IoU takes just as they are. Declines one of an unusual
    /// size.
    bool addAsItIs(const Bounds& box) {
        const float width = box.right - box.left, height = box.bottom - box.top;
        const bool isUsual = (width > 1e-6F) & (width < 1e15F) & (height > 1e-6F) & (height < 1e15F);
        if (isUsual) place(box, false);
        return isUsual;
    }

    /// Start fetching what a search for this box will read: first its cells, and later the boxes in them.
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
    /// A box's centre across and down, then half its width and height. None overflows.
    using Measures = float __attribute__((vector_size(16)));
    /// A column and a row, twice.
    using Cells = std::int32_t __attribute__((vector_size(16)));

    struct Layer {
        /// Its floats say too little of the IoU, so any touch counts as a possible overlap.
        bool isRough = false;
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

    /// From 0 to 15, a step for each factor of 8. One class is of lengths from 16 to 128.
    static int sizeClassOf(float halfLength) {
        return std::clamp(static_cast<int>(std::bit_cast<std::uint32_t>(halfLength) >> 23 & 0xff) - 106, 0,
                          47) /
               3;
    }

    void place(const Bounds& box, bool rough) {
        const Measures own = measuresOf(box);
        std::int16_t& index = layerOfSizes_[256 * rough + 16 * sizeClassOf(own[2]) + sizeClassOf(own[3])];
        if (index < 0) {
            index = static_cast<std::int16_t>(layers_.size());
            layers_.push_back({rough, own, own});
        }
        Layer& layer = layers_[index];
        ++layer.count;
        layer.least = own < layer.least ? own : layer.least;
        layer.most = own > layer.most ? own : layer.most;
        layer.total += own;
        bounds_[added_] = box;
        layerOf_[added_++] = index;
    }

    bool isRough(const host::Candidate& box, const Bounds& bounds) const;
    void chooseCells(Layer& layer) const;
    void build();
    void dropRemoved();
    void addStretches(const Layer& layer, Measures box, bool rough);
    void findStretches(std::int32_t box);
    std::span<const Overlap> findOverlaps(std::int32_t box);

    const NmsParams& params_;
    const Context& context_;
    OverlapScan* scan_ = overlapScan();
    /// What the IoU of two boxes' floats must reach, unless one is rough.
    float leastIou_;
    /// How far apart their centres may then be, for each unit of their half lengths. An IoU is at most that
    /// of either axis alone.
    float reach_;
    Shares shares_;

    std::vector<Layer> layers_;
    std::array<std::int16_t, 512> layerOfSizes_;
    /// By box. One that overlaps nothing is in layer -1.
    Scratch<Bounds> bounds_;
    Scratch<std::int16_t> layerOf_;
    Index added_ = 0;

    /// Where each slot's boxes start, and by place, those boxes.
    Scratch<std::int32_t> starts_;
    BoxBlocks boxes_;
    Index removed_ = 0, scanned_ = 0;

    std::vector<Stretch> stretches_;
    Scratch<Overlap> found_;
};

} // namespace loupe::cpu
