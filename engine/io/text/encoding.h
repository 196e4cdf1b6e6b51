#pragma once

#include <string>
#include <string_view>

#include "engine/words.h"

namespace loupe::io {

/// Converts between two of iconv's encodings. Throws Error for bytes that are not valid in `from`.
std::string recoded(std::string_view bytes, const char* from, const char* to);

/// Returns whether the first bytes of a file are text in an encoding that decodeText knows.
bool looksLikeText(std::string_view head);

/// Converts UTF-8, UTF-16, UTF-32 or Windows-1252 to UTF-8 without a byte order mark, and notes any
/// conversion.
std::string decodeText(std::string bytes, Words& notes);

/// Returns one spelling for names that look the same, with accents composed and no-break spaces made plain.
std::string canonicalName(std::string_view name);

} // namespace loupe::io
