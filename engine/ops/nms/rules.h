#pragma once

#include "engine/boxes/corners.h"
#include "engine/graph/experiment.h"
#include "kernels/nms.h"

// These are the attributes of nms, each framework's values for them, and what they mean to a kernel.
namespace loupe::ops::nms {

std::vector<Attribute> attributes();
std::vector<FrameworkRules> frameworks();

/// Fills in all but the sizes, the score thresholds and what is wanted. `boxes` is their dtype.
NmsParams paramsFrom(const Attributes& attrs, DType boxes);
/// Returns what scores of this dtype must exceed to pass the threshold of that name.
std::optional<double> scoreBound(const Attributes& attrs, std::string_view name, DType scores);
BoxTransform transformFrom(const Attributes& attrs);

/// Each has a kernel of its own.
enum class Method { Hard, Soft, Matrix, Merge, Fusion };
Method methodOf(const Attributes& attrs);
/// Returns "IoU", or what the step measures in its place.
std::string overlapName(const Attributes& attrs);

/// These also serve for a step whose other attributes are invalid, since no framework's rules turn them on.
bool changesScores(const Step& step);
bool mergesBoxes(const Step& step);
/// A method that changes scores can take quadratic time, so it is not run again and again on more boxes than
/// this.
inline constexpr Index mostSoftBoxes = 2000;

} // namespace loupe::ops::nms
