#pragma once

#include <QString>

#include "engine/tensor/tensor.h"

// These functions read and write a number or an array as a user types it: 128, [[0, 1], [1, -inf]], or int32
// [64, 64].
namespace loupe {

/// With no dtype named, takes `preferred` if that holds the values and float32 if not. Throws Error.
Tensor parseTypedValue(const QString& text, DType preferred);

/// Returns whether it is real, and small enough to edit on one line.
bool isTypeable(const Tensor& tensor);
/// An array comes with its dtype, and a number bare.
QString typedValueText(const Tensor& tensor);

} // namespace loupe
