#pragma once

#include "engine/op_api/attribute.h"

// These work out which inputs each output of a resized axis reads, under a step's rules.
namespace loupe::ops::resampling {

struct ResizedAxis {
    Index input = 1;
    Index output = 1;
    /// Outputs per input, where that was given and is not just their ratio.
    std::optional<double> factor;
};

struct Tap {
    Index source;
    double weight;
};
/// There is a list for each output.
using Taps = std::vector<std::vector<Tap>>;

/// Returns the one input that each output copies.
std::vector<Index> nearestSources(const Attributes& attrs, const ResizedAxis& axis);
/// Serves every method but nearest.
Taps tapsOf(const Attributes& attrs, const ResizedAxis& axis);
/// Returns the taps that carry a gradient back, with a list for each input.
Taps reversedTaps(const Taps& taps, Index inputs);

} // namespace loupe::ops::resampling
