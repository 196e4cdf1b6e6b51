#pragma once

#include "engine/model/layers/layer_comparison.h"
#include "engine/model/layers/layer_probe.h"

namespace loupe {

struct MeasuredLayer {
    LayerPair pair;
    double decibels = 0;
    /// This is the largest magnitude in our tensor.
    double largest = 0;
};

/// Returns the layer at which the signal is first lost for good, with a cause that was tested by running that
/// layer alone. Throws Cancelled.
std::optional<Collapse> collapseAmong(const std::vector<MeasuredLayer>& layers, const LayerProbe& ours,
                                      const LayerProbe& theirs);

} // namespace loupe
