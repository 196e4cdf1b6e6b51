#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small pieces of text, read the same way in every locale.
namespace loupe {

/// Without white space, no-break spaces or byte order marks at either end.
std::string_view trimmed(std::string_view text);
/// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// ASCII letters only.
std::string lowered(std::string_view text);

/// Plain digits with an optional minus.
std::optional<std::int64_t> integerIn(std::string_view text);

/// A number with `decimal` ('.' or ',') as its decimal mark. It may have thousands separators, a sign, an
/// exponent or a percent sign, or be nan or inf.
std::optional<double> numberInText(std::string_view text, char decimal = '.');
/// Whether it is a number with either mark.
bool isNumber(std::string_view text);

/// Whether it is an integer, and small enough to be exact.
bool isWhole(double value);

} // namespace loupe
