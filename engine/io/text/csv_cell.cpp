#include "engine/io/text/csv_cell.h"

namespace loupe {
namespace {

/// Text that merely looks guarded is guarded too, so that taking one apostrophe off is always right.
bool needsGuard(std::string_view text) {
    const std::size_t first = text.find_first_not_of('\'');
    return first != text.npos && text.find_first_of("=+-@\t\r", first) == first;
}

} // namespace

std::string quotedCsvCell(std::string_view text) {
    std::string cell = needsGuard(text) ? "\"'" : "\"";
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string csvCell(std::string_view text) {
    // Spreadsheets in other countries cut at semicolons, which would start a new, unguarded cell.
    const bool plain = text.find_first_of(",;|\"\t\r\n") == text.npos && !text.starts_with(' ') &&
                       !text.ends_with(' ') && !text.starts_with('#');
    if (!plain) return quotedCsvCell(text);
    return std::string(needsGuard(text) ? "'" : "").append(text);
}

std::string_view withoutFormulaGuard(std::string_view cell) {
    return cell.starts_with('\'') && needsGuard(cell) ? cell.substr(1) : cell;
}

} // namespace loupe
