#pragma once

#include <string>
#include <string_view>

// These keep users' text as text in a CSV file.
namespace loupe {

/// Quotes the text, and puts an apostrophe before any that a spreadsheet would run as a formula.
std::string quotedCsvCell(std::string_view text);
/// Works like quotedCsvCell, but leaves the quotes out where no reader needs them.
std::string csvCell(std::string_view text);

/// Takes that apostrophe off an unquoted cell again.
std::string_view withoutFormulaGuard(std::string_view cell);

} // namespace loupe
