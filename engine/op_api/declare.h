#pragma once

#include "engine/op_api/call.h"
#include "engine/op_api/op.h"
#include "engine/op_api/tensor_math.h"
#include "kernels/error.h"

// These are short ways to declare attributes, and the checks that many ops share.
namespace loupe {

/// An attribute with no default value says what leaving it out means.
struct Unset {
    std::string meaning;
};
inline const Unset mustBeGiven{};
using Default = std::variant<Setting, Unset>;

Attribute flagAttribute(std::string name, std::string label, bool byDefault, std::string help);
Attribute numberAttribute(std::string name, std::string label, Default byDefault, Range range,
                          std::optional<Range> slider, std::string help);
Attribute integerAttribute(std::string name, std::string label, Default byDefault, Range range,
                           std::string help);
Attribute integersAttribute(std::string name, std::string label, Default byDefault, Range range,
                            std::vector<int> lengths, std::string help);
Attribute choiceAttribute(std::string name, std::string label, Default byDefault, std::vector<Choice> choices,
                          std::string help);
Attribute attributeOf(AttributeType type, std::string name, std::string label, Default byDefault,
                      std::string help);
/// Returns the same attribute, placed under More.
Attribute rare(Attribute attribute);
/// Returns the same attribute, which a tensor may now set.
Attribute wirable(Attribute attribute);

/// Returns every dtype but these.
std::vector<DType> dtypesOtherThan(const std::vector<DType>& dtypes);

/// Throws Error unless the port holds a bool, an integer or a float.
const TensorSpec& realInput(const InputSpecs& inputs, const std::string& port);
/// Throws Error that names each port's shape, if they do not broadcast.
Shape broadcastPorts(const InputSpecs& inputs, const Words& ports);
/// Counts a negative axis from the end. Throws Error if it is out of range.
std::size_t checkedAxis(Index axis, int rank);

} // namespace loupe
