#pragma once

#include "engine/op_api/call.h"
#include "engine/ops/resampling/taps.h"

// The ops resize and fit share these rules, and this way of following them.
namespace loupe::ops::resampling {

inline constexpr double longestSide = 1 << 16;

std::vector<Attribute> resamplingRules(const std::string& arithmetic);
std::vector<FrameworkRules> resamplingFrameworks();
DiagnoseHooks resamplingClauses();

/// Returns the dtype of the result. Throws Error if the rules cannot resize this one.
DType resampledDType(const Attributes& attrs, DType dtype);

struct Resampling {
    /// The columns are the next axis.
    std::size_t rowAxis = 0;
    ResizedAxis rows;
    ResizedAxis columns;
};

Tensor resampled(const Invocation& call, const Tensor& x, const Resampling& resampling);
Tensor resamplingGradient(const Invocation& call, const Tensor& incoming, const Resampling& resampling);

/// Calls OpenCV's own resize on the host.
Tensor resizedByOpenCv(const Invocation& call, const Tensor& x, const Resampling& resampling);

Op fitOp();

} // namespace loupe::ops::resampling
