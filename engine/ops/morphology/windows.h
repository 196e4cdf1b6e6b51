#pragma once

#include "engine/graph/experiment.h"
#include "engine/op_api/image_layout.h"
#include "kernels/dilation.h"

// These say where the windows of a dilation or an erosion lie.
namespace loupe::ops::morphology {

/// No stride, tap spacing or padding is longer, which keeps every position within 32 bits on a device.
inline constexpr double longestStep = 1 << 20;

inline bool erodes(const Step& step) {
    return step.op == "erosion2d";
}

/// Returns whether the filter is a mask or weights to add, by its dtype and `filter_use`.
bool usesMask(const Attributes& attrs, DType filter);
/// Returns whether whatever lies outside this image counts as false.
bool hasFalseBorder(const Attributes& attrs, DType x);
/// Returns whether a mask takes in the tap that holds this value.
bool maskIncludes(const Attributes& attrs, double tap);

/// Checks the inputs against the attributes. Throws Error.
WindowGeometry geometryOf(const Attributes& attrs, const InputSpecs& inputs);
DilationParams dilationParams(const Attributes& attrs, const InputSpecs& inputs, bool erode);

} // namespace loupe::ops::morphology
