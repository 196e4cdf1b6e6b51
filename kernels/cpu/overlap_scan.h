#pragma once

#include <array>
#include <cmath>

#include "kernels/cpu/scratch.h"

namespace loupe::cpu {

struct Bounds {
    float left, top, right, bottom;
};

/// Stores numbered boxes in blocks that hold a vector of each edge, so that a short search reads one piece of
/// memory.
class BoxBlocks {
public:
    static constexpr std::size_t blockSize = 16;
    struct Block {
        std::array<float, blockSize> lefts, tops, rights, bottoms;
        std::array<std::int32_t, blockSize> numbers;
    };

    BoxBlocks() = default;
    explicit BoxBlocks(Index count) : blocks_(count / blockSize + 1) { blocks_.back() = {}; }

    Block& blockOf(std::size_t place) const { return blocks_[place / blockSize]; }
    std::int32_t numberAt(std::size_t place) const { return blockOf(place).numbers[place % blockSize]; }
    Bounds boundsAt(std::size_t place) const {
        const Block& block = blockOf(place);
        const std::size_t i = place % blockSize;
        return {block.lefts[i], block.tops[i], block.rights[i], block.bottoms[i]};
    }
    void set(std::size_t place, std::int32_t number, const Bounds& box) const {
        Block& block = blockOf(place);
        const std::size_t i = place % blockSize;
        block.lefts[i] = box.left;
        block.tops[i] = box.top;
        block.rights[i] = box.right;
        block.bottoms[i] = box.bottom;
        block.numbers[i] = number;
    }

    /// Moves the box's right edge to -infinity, so that it touches nothing.
    void remove(std::size_t place) const { blockOf(place).rights[place % blockSize] = -INFINITY; }
    bool isRemoved(std::size_t place) const { return blockOf(place).rights[place % blockSize] == -INFINITY; }

private:
    Scratch<Block> blocks_;
};

/// At these values of intersection / (area + area), an overlap starts to be possibly, and then surely, too
/// much.
struct OverlapRatios {
    float possible, sure;
};

struct Stretch {
    std::int32_t begin, end;
    OverlapRatios ratios;
};

struct Overlap {
    std::int32_t place;
    bool isSure;
};

/// Lists the boxes of each stretch that touch `box` and possibly overlap it too much. Returns how many it
/// listed. `found` must have room for all.
using OverlapScan = Index(const BoxBlocks& boxes, std::span<const Stretch> stretches, const Bounds& box,
                          Overlap* found);
OverlapScan* overlapScan();

} // namespace loupe::cpu
