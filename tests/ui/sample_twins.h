#pragma once

#include <string>

// These write altered copies of the sample detector, for pictures and benchmarks.
namespace loupe {

/// Rounds the result of each Relu to 8 bits, over a range that is too narrow for the fifth.
void writeClippedDetector(const std::string& path);

/// Gives the same boxes, but also multiplies by 250 MB of weights.
void writeLargeDetector(const std::string& path);

} // namespace loupe
