#pragma once

#include <stop_token>

#include "engine/analysis/relations/layouts.h"

// These find where one tensor lies within another: padded, cropped or shifted.
namespace loupe::relations {

/// After its layout, the source lies in the target from `offset` on. A negative offset cuts it.
struct Translation {
    Layout layout;
    Shape offset;
};

/// This is the part of a tensor that is left once any border of one colour is taken off.
struct Content {
    Shape first, extents;
};
Content contentOf(const Tensor& picture);

/// Returns the usual places, such as the middle, and with `searches` also those where a run of the target's
/// values recurs in the source under any scale. Throws Cancelled.
std::vector<Translation> translationsBetween(const Tensor& source, const Tensor& target,
                                             const Content& content, bool searches,
                                             const std::stop_token& stop);

/// Returns the flat index of an element of the target that the source does not cover, if there is one.
std::optional<Index> uncoveredElement(const Translation& translation, const Shape& target);

/// A border is "constant", "edge", "reflect" or "wrap".
Relation translationRelation(const Translation& translation, const Shape& target, const std::string& border,
                             double fill);

} // namespace loupe::relations
