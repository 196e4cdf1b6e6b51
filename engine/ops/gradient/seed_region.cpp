#include "engine/ops/gradient/seed_region.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe::ops::gradient {
namespace {

void fill(bool* flags, const Shape& shape, const Block& block, std::size_t axis, Index offset) {
    for (Index i = block.first[axis]; i < block.end[axis]; ++i) {
        const Index place = offset * shape[axis] + i;
        if (axis + 1 < shape.size()) {
            fill(flags, shape, block, axis + 1, place);
        } else {
            flags[place] = true;
        }
    }
}

} // namespace

std::vector<Block> seedBlocks(const Setting& region, const Shape& shape) {
    const auto* numbers = std::get_if<std::vector<double>>(&region);
    const std::size_t rank = shape.size();
    if (rank == 0) fail("seed_region needs a result with axes, and this one is a scalar");
    if (!numbers || numbers->size() % (2 * rank) != 0) {
        fail("seed_region takes {} numbers for each block of a {} result: its first index, then its end",
             2 * rank, shapeText(shape));
    }
    std::vector<Block> blocks(numbers->size() / (2 * rank));
    for (std::size_t i = 0; i < numbers->size(); ++i) {
        Block& block = blocks[i / (2 * rank)];
        const double index = std::clamp((*numbers)[i], 0.0, static_cast<double>(shape[i % rank]));
        (i % (2 * rank) < rank ? block.first : block.end).push_back(static_cast<Index>(index));
    }
    return blocks;
}

std::optional<Tensor> seedMask(const Attributes& attrs, const Shape& shape) {
    if (!attrs.has("seed_region")) return std::nullopt;
    const Buffer mask = allocateFor(DType::Bool, shape);
    auto* flags = static_cast<bool*>(mask.data());
    std::fill_n(flags, elementCount(shape), false);
    for (const Block& block : seedBlocks(attrs.at("seed_region"), shape)) fill(flags, shape, block, 0, 0);
    return Tensor(DType::Bool, shape, mask);
}

} // namespace loupe::ops::gradient
