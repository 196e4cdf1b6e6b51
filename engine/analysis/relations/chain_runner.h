#pragma once

#include "engine/analysis/relations/samples.h"

namespace loupe::relations {

/// Runs relations as the steps of an experiment, so that what is reported is what a mend would do.
class ChainRunner {
public:
    /// The tensors keep their axes of extent 1 here.
    ChainRunner(const Executor& executor, const Tensor& source, const Target& target, Shape targetShape,
                std::stop_token stop)
        : executor_(executor.forTrials()),
          source_(source),
          target_(target),
          targetShape_(std::move(targetShape)),
          stop_(std::move(stop)) {}

    /// Returns what the links make of the source, without axes of extent 1, or nothing if a step fails.
    std::optional<Tensor> partialResult(const Relations& links) const;
    /// Returns whether the links give every element of the target, to within rounding.
    bool confirms(const Relations& links) const;
    /// Returns the steps from the source's own shape to the target's.
    StepRecipe recipeOf(const Relations& links) const;

private:
    std::optional<Tensor> run(const StepRecipe& recipe, const Tensor& source) const;
    bool liesBetween(const Tensor& one, const Tensor& other, double slack) const;

    const Executor executor_;
    const Tensor source_;
    const Target& target_;
    const Shape targetShape_;
    const std::stop_token stop_;
};

} // namespace loupe::relations
