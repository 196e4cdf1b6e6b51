#pragma once

#include "engine/op_api/op.h"
#include "kernels/nms.h"

// The attributes of nms, each framework's values for them, and what they mean to a kernel.
namespace loupe::nms {

std::vector<Attribute> attributes();
std::vector<Likeness> likenesses();

/// All but the sizes and what is wanted.
NmsParams paramsFrom(const Attributes& attrs);

} // namespace loupe::nms
