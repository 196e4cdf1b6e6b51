#pragma once

#include <span>

#include "kernels/dtype.h"
#include "kernels/shape.h"

namespace loupe::cpu {

struct Tap {
    /// This points at what the tap reads for the run's first element; the rest follow it.
    const void* pixels;
    /// There is a weight for each channel, repeated for a further vector's length.
    const void* weights;
    std::int32_t number;
};

/// A run is consecutive output elements whose windows hold the same taps. It starts at channel 0.
struct WindowRun {
    /// This is uint8, int16, int32, int64, float32 or float64. Winners need 32 bits or more.
    DType lanes = DType::Float32;
    /// If each sum must be rounded to 16 bits, these give the fraction bits to drop and the largest finite
    /// value.
    int droppedBits = 0;
    float highest = 0;
    /// The maximum of floats starts here. Integers start at their lowest value.
    double start = 0;

    std::span<const Tap> taps;
    Index count = 0;
    Index channels = 1;

    /// Up to a vector past `count` is overwritten. Winners and ties are integers as wide as a lane, or null;
    /// ties come only with winners.
    void* values = nullptr;
    void* winners = nullptr;
    void* ties = nullptr;
};

/// Writes, for each element, the maximum of pixel + weight over the taps.
void searchWindows(const WindowRun& run);

} // namespace loupe::cpu
