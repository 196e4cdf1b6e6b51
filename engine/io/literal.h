#pragma once

#include "engine/io/json.h"
#include "engine/tensor/tensor.h"

// A literal is a tensor written out as JSON: {"dtype": "int64", "shape": [2], "values": [3, 0]}.
namespace loupe {

/// Reads those three keys and ignores the rest. Throws Error that names the key or the element.
Tensor tensorFromJson(const Json& literal);

/// Returns the three members without their braces, so that a caller can add its own.
/// `onProgress` is told how many elements are done.
std::string literalMembers(const Tensor& tensor, const std::function<void(Index)>& onProgress = {});

/// Takes text piece by piece. A large tensor's text is several times its size, so it is best not held whole.
using TextSink = std::function<void(std::string_view)>;

void writeLiteralMembers(const TextSink& write, const Tensor& tensor,
                         const std::function<void(Index)>& onProgress = {});

/// Returns one element in the fewest digits that read back the same.
std::string elementText(const Tensor& tensor, Index index);

} // namespace loupe
