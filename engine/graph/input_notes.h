#pragma once

#include <array>

// The annotations that the program puts on an input. Each is about its present contents, unlike a user's.
namespace loupe {

/// The preset that a literal was made from.
inline constexpr const char* presetKey = "preset";
/// [gain, x padding, y padding] of a file of boxes.
inline constexpr const char* letterboxKey = "letterbox";
/// The image that was paged to, and has no box file.
inline constexpr const char* noBoxesKey = "no_boxes_for";

inline constexpr std::array keysAboutContents{presetKey, letterboxKey, noBoxesKey};

} // namespace loupe
