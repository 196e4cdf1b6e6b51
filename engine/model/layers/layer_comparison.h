#pragma once

#include "engine/runtime/executor.h"

namespace loupe {

struct LayerSnr {
    /// It is the tensor's name in our model, and `op` made it.
    std::string tensor;
    std::string op;
    /// It is 10 log10(Σ ours² / Σ (ours − theirs)²): infinite where the two are equal, and −inf where only
    /// theirs has a value that is not finite.
    double decibels = 0;
};

/// Below this, the error is over half the size of the signal.
inline constexpr double lostDecibels = 6;

struct Collapse {
    std::string tensor;
    std::string message;
};

struct LayerComparison {
    /// They are in the order of our graph.
    std::vector<LayerSnr> layers;
    /// This is where the signal is first really lost.
    std::optional<Collapse> collapse;
    Words notes;
};

/// Runs the experiment's model and another on the same inputs, a few layers at a time. Throws Error and
/// Cancelled.
LayerComparison compareLayers(const Executor& executor, const Experiment& experiment,
                              const RunSettings& settings, const Source& other,
                              const JobControl& control = {});

} // namespace loupe
