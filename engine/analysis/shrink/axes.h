#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// Axes of the inputs that must be cut together, such as the boxes, their scores and their classes.
struct SharedAxis {
    /// Each an input's place in the experiment, and one of its axes.
    std::vector<std::pair<std::size_t, std::size_t>> members;
    /// Rows or columns of an image, which are only cropped, so that neighbours stay neighbours.
    bool contiguous = false;
};

/// Follows each axis through the steps. A filter's taps and a box's four numbers are left out.
/// `run` has every tensor that a step reads or gives. `against` is the same steps under other settings.
std::vector<SharedAxis> sharedAxesOf(const Experiment& experiment, const Experiment& against,
                                     const RunResult& run);

/// The entries at these places along one axis.
Tensor entriesOf(const Tensor& tensor, std::size_t axis, const std::vector<Index>& places);

} // namespace loupe
