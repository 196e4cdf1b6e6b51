#pragma once

#include "engine/analysis/relations/relation.h"
#include "engine/io/load.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// This is one side of a comparison.
struct RelatedTensor {
    Tensor tensor;
    /// Each value may be off by this much, beyond the rounding of its dtype.
    Precision precision;
};

/// Returns the shortest chain whose steps, run on every element of one side, gave the other. It is empty if
/// they agree as they are, or hold too little to rule out chance. Throws Cancelled.
RelationChain relateTensors(const Executor& executor, const RelatedTensor& ours, const RelatedTensor& theirs,
                            const std::stop_token& stop = {});

/// Returns how far two pictures are from holding the same pixels, whatever their layout, channel order and
/// scale: 0 if they do, and near 1 if they have nothing in common. It reads only a sample.
double unlikenessOf(const Tensor& ours, const Tensor& theirs);

} // namespace loupe
