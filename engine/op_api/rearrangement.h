#pragma once

#include "engine/op_api/op.h"

// Swapped channels and axes as attributes, so that a result in another layout can be reproduced by a setting.
namespace loupe {

/// Gives the op `reverse_axis` and `permute_axes`, which act on its main output.
void addRearrangement(Op& op);

bool rearranges(const Settings& attrs);
/// Where an element of the result, which has this shape, lay before it was rearranged.
Shape indexBeforeRearranging(const Attributes& attrs, const Shape& shape, const Shape& at);

} // namespace loupe
