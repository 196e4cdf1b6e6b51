#pragma once

#include "engine/boxes/corners.h"
#include "engine/op_api/call.h"
#include "kernels/nms.h"

namespace loupe::ops::nms {

/// Returns each box through one of the functions of a BoxTransform, as float32.
Tensor transformed(const Invocation& call, const Tensor& boxes,
                   const std::function<BoxNumbers(const BoxNumbers&)>& function);

/// Runs the step's kernel once for the plain form, or once for each image and class.
std::vector<NmsResult> suppressEach(Call& call);

} // namespace loupe::ops::nms
