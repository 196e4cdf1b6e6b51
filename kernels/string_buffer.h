#pragma once

#include <string>
#include <vector>

#include "kernels/buffer.h"
#include "kernels/shape.h"

// These hold the text behind the elements of a string tensor.
namespace loupe {

/// Returns `count` empty strings to fill in. Throws Error if they and their buffer would pass the memory
/// budget.
std::vector<std::string> blankStrings(Index count);

/// Returns a view of each string, in a buffer that keeps them alive.
Buffer bufferOfStrings(std::vector<std::string> strings);

} // namespace loupe
