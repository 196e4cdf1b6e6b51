#pragma once

#include "engine/op_api/op.h"

// These attributes swap channels and axes, so that a setting can reproduce a result in another layout.
namespace loupe {

/// Gives the op `reverse_axis` and `permute_axes`, which act on its main output.
void addRearrangement(Op& op);

bool rearranges(const Settings& attrs);
Settings withoutRearrangement(Settings attrs);
/// Returns where an element of the result, which has this shape, lay before it was rearranged.
Shape indexBeforeRearranging(const Attributes& attrs, const Shape& shape, const Shape& at);

} // namespace loupe
