#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// These read small pieces of text, in the same way in every locale.
namespace loupe {

/// Strips white space, no-break spaces and byte order marks from both ends.
std::string_view trimmed(std::string_view text);
/// Returns the non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// Changes ASCII letters only.
std::string lowered(std::string_view text);

/// Accepts only plain digits with an optional minus.
std::optional<std::int64_t> integerIn(std::string_view text);

/// Reads a number with `decimal` ('.' or ',') as its decimal mark. It may have thousands separators, a sign,
/// an exponent or a percent sign, or be nan or inf.
std::optional<double> numberInText(std::string_view text, char decimal = '.');
/// Accepts either decimal mark.
bool isNumber(std::string_view text);

/// Returns whether the value is an integer, and small enough to be exact.
bool isWhole(double value);

} // namespace loupe
