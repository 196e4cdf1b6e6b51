#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// These axes of the inputs must be cut together, as those of boxes, their scores and their classes must.
struct SharedAxis {
    /// Each is an input's place in the experiment, and one of its axes.
    std::vector<std::pair<std::size_t, std::size_t>> members;
    /// These are rows or columns of an image, which are only cropped, so that neighbours stay neighbours.
    bool contiguous = false;
};

/// Follows each axis through the steps. A filter's taps and a box's four numbers are left out.
/// `run` has every tensor that a step reads or gives. `there` is the same steps under other settings.
std::vector<SharedAxis> sharedAxesOf(const Experiment& experiment, const Experiment& there,
                                     const RunResult& run);

/// Returns the entries at these places along one axis.
Tensor entriesOf(const Tensor& tensor, std::size_t axis, const std::vector<Index>& places);

} // namespace loupe
