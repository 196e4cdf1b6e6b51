#pragma once

#include "engine/io/arrays/arrays.h"

namespace loupe::io {

/// Reads what NumPy, PyTorch, TensorFlow or OpenCV printed in a terminal. Returns nothing for other text, and
/// for a list that is also JSON. Throws Error for a print that is truncated, ragged or cut off.
std::optional<LoadedFile> readPrintedArray(std::string_view text, Source& source);

/// Reads a dictionary of such prints, as torchvision's detectors give. The archive refers to `text`.
std::optional<Archive> readPrintedDictionary(std::string_view text, Source& source);

} // namespace loupe::io
