#pragma once

#include "engine/op_api/attribute.h"
#include "engine/tensor/tensor.h"

// A gradient step's `seed_region` lists blocks of the result, each as its first index and then its end on
// every axis.
namespace loupe::ops::gradient {

struct Block {
    Shape first;
    Shape end;
};

/// The blocks are cut to the shape, so that a region outlives a change of stride. Throws Error for a list of
/// the wrong length.
std::vector<Block> seedBlocks(const Setting& region, const Shape& shape);

/// Returns a mask that is true inside the region, or nothing for a step that has none.
std::optional<Tensor> seedMask(const Attributes& attrs, const Shape& shape);

} // namespace loupe::ops::gradient
