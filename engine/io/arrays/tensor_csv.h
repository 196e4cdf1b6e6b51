#pragma once

#include "engine/io/progress.h"
#include "engine/io/source.h"

// These write and read a tensor of any dtype and rank as CSV, under a comment that names both:
// "# tensor float32 [2 3]".
namespace loupe::io {

/// Throws Error for strings that a text file cannot hold.
std::string tensorCsv(const Tensor& tensor, const JobControl& control);

/// Returns nothing for text without that comment.
std::optional<LoadedFile> readTensorCsv(std::string& text, Source& source);

} // namespace loupe::io
