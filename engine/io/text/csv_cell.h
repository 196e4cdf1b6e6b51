#pragma once

#include <string>
#include <string_view>

// Users' text in a CSV file.
namespace loupe {

/// Quoted, and with an apostrophe before text that a spreadsheet would run as a formula.
std::string quotedCsvCell(std::string_view text);
/// The same, without the quotes where no reader needs them.
std::string csvCell(std::string_view text);

/// Takes that apostrophe off an unquoted cell again.
std::string_view withoutFormulaGuard(std::string_view cell);

} // namespace loupe
