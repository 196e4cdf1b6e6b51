#pragma once

#include "engine/tensor/tensor.h"
#include "engine/words.h"

// These write values as source code.
namespace loupe::scripts {

enum class Language { Python, JavaScript };

/// Returns a string in either language, which also cannot end a comment. JavaScript ends lines at U+2028 and
/// U+2029.
std::string literalOf(std::string_view text);
/// Returns text such as "[1, 2]".
std::string listText(const Shape& numbers);
std::string numberText(Language language, double number);
/// Returns each part of each element.
Words literalsOf(Language language, const Tensor& tensor);
std::string wrappedList(const Words& items);

/// NumPy lacks bfloat16 and float8, which a script holds as float32.
bool numPyLacks(DType dtype);
Tensor asNumPyHoldsIt(const Tensor& tensor);
std::string arrayText(const Tensor& tensor);

/// TF.js has four dtypes, and the nearest stands in for any other.
DType nearestInTfjs(DType dtype);
/// `values` is an expression for a flat list.
std::string tfjsTensorText(const std::string& values, const TensorSpec& spec);

} // namespace loupe::scripts
