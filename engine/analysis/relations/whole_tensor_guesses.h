#pragma once

#include "engine/analysis/relations/relation.h"

namespace loupe::relations {

/// Returns the first links that a sample cannot try, since each element of their result is not made from one
/// of the source: a softmax, or integers read as narrower ones. Only those that the target hints at are
/// given.
Relations wholeTensorGuesses(const Tensor& source, const Tensor& target);

} // namespace loupe::relations
