#pragma once

#include "engine/boxes/corners.h"
#include "engine/graph/experiment.h"
#include "kernels/nms.h"

// These are the attributes of nms, each framework's values for them, and what they mean to a kernel.
namespace loupe::ops::nms {

std::vector<Attribute> attributes();
std::vector<FrameworkRules> frameworks();

/// Fills in all but the sizes and what is wanted.
NmsParams paramsFrom(const Attributes& attrs);
BoxTransform transformFrom(const Attributes& attrs);

/// This also serves for a step whose other attributes are invalid, since no framework's rules set the sigma.
bool isSoft(const Step& step);
/// Soft-NMS takes quadratic time, so it is not run again and again on more boxes than this.
inline constexpr Index mostSoftBoxes = 2000;

} // namespace loupe::ops::nms
