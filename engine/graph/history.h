#pragma once

#include "engine/graph/experiment.h"
#include "engine/op_api/call.h"

namespace loupe {

/// Spells an input's `.boxes` as its main output, which is the same tensor.
Reference canonical(const Experiment& experiment, Reference reference);

/// Lists the steps that lie on some path from `wrt` to `of`, in order.
std::vector<const Step*> stepsBetween(const Experiment& experiment, const Reference& wrt,
                                      const Reference& of);

/// What a step was given and what it gave.
struct StepRun {
    const Step* step = nullptr;
    const Op* op = nullptr;
    Attributes attrs;
    Tensors inputs;
    Tensors outputs;
};

/// The runs that lead from one tensor to another.
class History {
public:
    History(const Experiment& experiment, const Reference& wrt, const Reference& of,
            std::vector<const StepRun*> runs);

    /// Works in reverse mode, and sums where paths join. `seed` is the gradient of `of`.
    /// With no path, the result is zeros and a finding names the step that stops it.
    Tensor backpropagate(Launcher& launcher, const Tensor& seed, const TensorSpec& result) const;

private:
    const Experiment& experiment_;
    Reference wrt_;
    Reference of_;
    std::vector<const StepRun*> runs_;
};

} // namespace loupe
