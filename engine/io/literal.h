#pragma once

#include <iosfwd>

#include "engine/io/json.h"
#include "engine/tensor/tensor.h"

// A literal is a tensor written out as JSON: {"dtype": "int64", "shape": [2], "values": [3, 0]}.
namespace loupe {

/// Reads those three keys and ignores the rest. Throws Error that names the key or the element.
Tensor tensorFromJson(const Json& literal);

/// Returns the three members without their braces, so that a caller can add its own.
/// `onProgress` is told how many elements are done.
std::string literalMembers(const Tensor& tensor, const std::function<void(Index)>& onProgress = {});

/// Writes the same text as it is made, since it can be several times the size of the tensor.
void writeLiteralMembers(std::ostream& out, const Tensor& tensor,
                         const std::function<void(Index)>& onProgress = {});

/// Returns one element in the fewest digits that read back the same.
std::string elementText(const Tensor& tensor, Index index);

} // namespace loupe
