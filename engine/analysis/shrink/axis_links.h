#pragma once

#include <map>
#include <vector>

#include "engine/runtime/run_result.h"

namespace loupe {

/// This is a tensor and the number of one of its axes.
using TensorAxis = std::pair<Reference, Index>;

/// Gathers the axes that must be cut together, by union-find. A wrong guess costs only trials that fail to
/// run.
class AxisLinks {
public:
    /// `run` has every tensor that a step reads or gives.
    AxisLinks(const RunResult& run, const Experiment& otherSide) : there(otherSide), run_(run) {}

    const Shape& shapeOf(const Reference& reference) const { return run_.tensors.at(reference).shape(); }
    Index rankOf(const Reference& reference) const { return std::ssize(shapeOf(reference)); }
    /// Returns whether the run has this tensor. It has an extra output only if a step reads it.
    bool has(const Reference& reference) const { return run_.find(reference) != nullptr; }

    void join(const TensorAxis& a, const TensorAxis& b);
    void joinIfEqual(const TensorAxis& a, const TensorAxis& b);
    /// Pairs the axes from the last, as broadcasting does.
    void alignRight(const Reference& a, const Reference& b);
    /// Pairs each axis with the first free one of its extent, for ops that drop, add or reorder axes.
    void alignByExtent(const Reference& a, const Reference& b);

    /// These two link a step whose op has no rule of its own.
    void linkInputs(const Step& step);
    void linkExtraOutputs(const Step& step);

    /// Returns the axis that stands for all those that are joined to this one.
    TensorAxis root(TensorAxis axis) const;
    bool isAmong(const std::vector<TensorAxis>& marked, const TensorAxis& axis) const;

    /// These axes are never cut.
    std::vector<TensorAxis> fixed;
    /// These are only cropped, so that neighbours stay neighbours.
    std::vector<TensorAxis> contiguous;
    /// This has the same steps under the other side's settings.
    const Experiment& there;

private:
    const RunResult& run_;
    std::map<TensorAxis, TensorAxis> parents_;
};

} // namespace loupe
