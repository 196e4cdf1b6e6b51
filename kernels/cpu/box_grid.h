#pragma once

#include <stop_token>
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
    BoxGrid(const NmsParams& params, Index count, std::stop_token stop);
    void add(const host::Candidate& box);

    /// Calls `settles(other, isSure)` for every box that may overlap this one too much, itself included.
    /// Those for which it returns true are removed.
    template <class Settles>
    void visitOverlaps(std::int32_t box, Settles settles) {
        for (const Overlap overlap : findOverlaps(box)) {
            // A grid that wraps around may list a box twice.
            if (edges_.rights[overlap.place] == -INFINITY || !settles(boxAt_[overlap.place], overlap.isSure))
                continue;
            edges_.rights[overlap.place] = -INFINITY;
            ++removed_;
        }
    }

private:
    struct Axis {
        double shortest = INFINITY, longest = 0, totalLength = 0;
        double firstCentre = INFINITY, lastCentre = -INFINITY;
        double cellsPerUnit = 0;

        void add(double low, double high);
        Index cellOf(double centre) const;
        Index cells() const { return cellOf(lastCentre) - cellOf(firstCentre) + 1; }
    };

    struct Layer {
        /// Its floats say too little of the IoU, so any touch counts as a possible overlap.
        bool isRough = false;
        Axis across, down;
        Index count = 0;
        /// Cells are numbered along rows, and wrap around a table whose size is a power of two.
        std::uint64_t rowStep = 0, slotMask = 0;
        Index firstSlot = 0;

        Index slotOf(Index row, Index column) const { return (row * rowStep + column) & slotMask; }
    };

    bool isRough(const host::Candidate& box, const Bounds& bounds) const;
    void chooseCells(Layer& layer) const;
    void build();
    void dropRemoved();
    void addStretches(const Layer& layer, const Bounds& box, bool rough);
    std::span<const Overlap> findOverlaps(std::int32_t box);

    const NmsParams& params_;
    std::stop_token stop_;
    OverlapScan* scan_ = overlapScan();
    /// What the IoU of two boxes' floats must reach, unless one is rough.
    double leastIou_;
    Shares shares_;

    std::vector<Layer> layers_;
    std::array<std::int16_t, 512> layerOfSizes_;
    /// By box. One that overlaps nothing is in layer -1.
    Scratch<Bounds> bounds_;
    Scratch<std::int16_t> layerOf_;
    Index added_ = 0;

    /// Where each slot's boxes start, and by place, those boxes.
    Scratch<std::int32_t> starts_;
    Scratch<std::int32_t> boxAt_;
    Edges edges_;
    Index removed_ = 0, scanned_ = 0;

    std::vector<Stretch> stretches_;
    Scratch<Overlap> found_;
};

} // namespace loupe::cpu
