#pragma once

#include "engine/io/progress.h"

// A tensor as an image at its own bit depth. It is HW, HWC or a batch of one; a bool becomes 0 or 255.
// Both give the file's bytes, and throw Error for what the format cannot hold.
namespace loupe::io {

/// uint8 or uint16, with 1 to 4 channels.
std::string encodePng(const Tensor& tensor, const ExportControl& control);
/// Any number. bfloat16 and float8, which TIFF lacks, are widened to float32.
std::string encodeTiff(const Tensor& tensor, const ExportControl& control);

} // namespace loupe::io
