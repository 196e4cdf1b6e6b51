#pragma once

#include "engine/analysis/compare/box_labels.h"

namespace loupe {

/// This is one way to take a user's file as a list of kept boxes.
struct BoxReading {
    KeptBoxList boxes;
    bool byCoordinates = false;
    /// Nothing had to be taken for padding, or for another column.
    bool isPlain = true;
    BoxLabels labels;
};

/// Adds each way in which the numbers may name boxes with these scores: as a mask, ONNX's rows or indices.
void addIndexReadings(std::vector<BoxReading>& readings, const Tensor& list, const Tensor& scores,
                      bool stepPads);

std::vector<double> numbersOf(const Tensor& tensor);

} // namespace loupe
