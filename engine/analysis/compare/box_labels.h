#pragma once

#include "engine/analysis/compare/difference.h"
#include "engine/analysis/compare/kept_boxes.h"

namespace loupe {

/// These are the scores and classes that a user's result gives beside its kept boxes. Columns have no names
/// in an array, so each list holds every way to read them, and one must agree.
struct BoxLabels {
    std::vector<std::vector<double>> scores, classes;

    /// Takes them from the columns of `rows` other than the `count` that start at `first`.
    static BoxLabels inColumns(const Tensor& rows, Index first, Index count);

    /// Counts the shared boxes of `comparison` whose score or class is not ours. Our lists are in the order
    /// chosen, and a score may agree with either of its two, which are before and after any decay.
    void compare(BoxComparison& comparison, const KeptBoxList& ours, const Tensor& ourScores,
                 const Tensor* ourClasses, const Tolerance& tolerance) const;
};

} // namespace loupe
