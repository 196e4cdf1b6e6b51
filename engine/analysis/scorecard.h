#pragma once

#include "engine/analysis/amendment.h"
#include "engine/runtime/executor.h"

// A scorecard says what each narrow type would do to one tensor.
namespace loupe {

struct TypeScore {
    DType type = DType::Float16;
    /// An integer type has the scale and zero point that fit the tensor's range.
    Settings grid;
    /// The errors are those of the values that stay finite. `relative` is the mean over those that are not 0.
    double rms = 0, worst = 0, relative = 0, decibels = 0;
    /// So many values lie outside the type's range, and so many more become 0.
    Index clipped = 0, flushed = 0;
    /// In so many lists along the axis, another element is the highest, or another set is the top k.
    Index argmaxFlips = 0, topFlips = 0;

    /// Adds the steps that hold a tensor in this type, and returns the last.
    Reference addSteps(StepWriter& writer, const Reference& x) const;
};

struct Ranking {
    /// Left unset, it is the last axis that is longer than 1.
    std::optional<Index> axis;
    Index top = 5;
};

struct Scorecard {
    std::vector<TypeScore> scores;
    /// The axis is unset, and there are no lists, if there is nothing to choose between.
    Ranking ranking;
    Index lists = 0;

    Words headings() const;
    Words cellsOf(const TypeScore& score) const;
    /// Returns what a reader needs to know about how it was worked out.
    std::string note() const;
    std::string json() const;
};

/// Throws Error for a tensor that is empty or does not hold real numbers, and Cancelled.
Scorecard scorecardOf(const Executor& executor, const Tensor& tensor, Ranking ranking = {},
                      const std::stop_token& stop = {});

/// Returns the tensor to score for an input or a step, which for boxes is their scores.
Reference scoredTensorOf(const Experiment& experiment, const RunResult& known, const Reference& subject);

} // namespace loupe
