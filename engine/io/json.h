#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "engine/setting.h"

namespace loupe {

/// This type keeps keys in the order written, so that a saved file stays diffable.
using Json = nlohmann::ordered_json;

inline constexpr int deepestNesting = 64;

/// Throws Error for bad syntax (with the line and column), a repeated key, or nesting past deepestNesting.
Json parseJson(std::string_view text);

/// Returns the JSON on one line. Bytes that are not UTF-8 become U+FFFD.
std::string jsonText(const Json& value);
std::string jsonString(std::string_view text);
/// Returns the start of a value for an error message, without cutting a character in two.
std::string jsonExcerpt(const Json& value);

/// Returns the string under one key of a JSON object, or an empty one if there is none.
std::string jsonMemberText(std::string_view object, const char* key);

/// Throws Error for a value that no setting can hold.
Setting settingFromJson(const Json& value);
std::string settingJson(const Setting& setting);
/// Reads what a user typed: JSON, or else a bare word.
Setting parseSetting(std::string_view text);

} // namespace loupe
