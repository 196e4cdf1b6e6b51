#pragma once

#include "engine/io/progress.h"

// These write a tensor as an image at its own bit depth. It is HW, HWC or a batch of one, and a bool becomes
// 0 or 255. Both return the file's bytes, and throw Error for what the format cannot hold.
namespace loupe::io {

/// Takes bool, uint8 or uint16, with 1 to 4 channels.
std::string encodePng(const Tensor& tensor, const JobControl& control);
/// Takes any numeric dtype. bfloat16 and float8, which TIFF lacks, are widened to float32.
std::string encodeTiff(const Tensor& tensor, const JobControl& control);

} // namespace loupe::io
