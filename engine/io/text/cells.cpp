#include "engine/io/text/cells.h"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

namespace loupe {
namespace {

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

bool dropPrefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

std::optional<double> plainNumber(std::string_view text, char decimal) {
    double value = 0;
    const char* end = text.data() + text.size();
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const auto result = fast_float::from_chars_advanced(text.data(), end, value, options);
    // "1." is how NumPy prints a float, but "1," is a number and a separator.
    if (result.ptr != end || text.empty() || text.back() == ',') return std::nullopt;
    return value;
}

/// Drops separators that stand between groups of exactly three digits.
std::string withoutThousands(std::string_view text, char decimal) {
    std::size_t lead = 0;
    while (lead < text.size() && isDigit(text[lead])) ++lead;
    if (lead == 0 || lead > 3 || text[0] == '0') return std::string(text);
    const std::array<std::string_view, 6> marks{
        decimal == '.' ? "," : ".", " ", "'", "’", "\u00A0", "\u202F"};
    std::string digits(text.substr(0, lead));
    std::string_view rest = text.substr(lead);
    for (const std::string_view mark : marks) {
        if (!rest.starts_with(mark)) continue;
        while (dropPrefix(rest, mark)) {
            if (rest.size() < 3 || rest.find_first_not_of("0123456789") < 3) return std::string(text);
            digits += rest.substr(0, 3);
            rest.remove_prefix(3);
        }
        break;
    }
    return rest.empty() || rest[0] == decimal ? digits.append(rest) : std::string(text);
}

} // namespace

std::string_view trimmed(std::string_view text) {
    const auto isPlain = [](char c) { return c > ' ' && c <= '~'; };
    if (text.empty() || (isPlain(text.front()) && isPlain(text.back()))) return text;
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00A0", "\u200B", "\uFEFF"}) {
            while (text.starts_with(blank)) text.remove_prefix(blank.size());
            while (text.ends_with(blank)) text.remove_suffix(blank.size());
        }
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = text.find_first_not_of(separators); start != text.npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string lowered(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

std::optional<std::int64_t> integerIn(std::string_view text) {
    std::int64_t value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::optional<double> numberInText(std::string_view text, char decimal) {
    if (const auto value = plainNumber(text, decimal)) return value;
    if (text.size() > 64) return std::nullopt;

    // A spreadsheet marks a number that it keeps as text with an apostrophe.
    dropPrefix(text, "'");
    const bool negative = dropPrefix(text, "-") || dropPrefix(text, "−");
    if (!negative) dropPrefix(text, "+");
    const bool percent = text.ends_with('%');
    if (percent) text = trimmed(text.substr(0, text.size() - 1));
    if (text.starts_with('-')) return std::nullopt;
    // An exponent rounds once, where dividing by 100 would round twice.
    const auto value = plainNumber(withoutThousands(text, decimal) + (percent ? "e-2" : ""), decimal);
    return value && negative ? std::optional(-*value) : value;
}

bool isWhole(double value) {
    return value == std::trunc(value) && std::abs(value) <= 0x1p53;
}

bool isNumber(std::string_view text) {
    return numberInText(text, '.') || numberInText(text, ',');
}

} // namespace loupe
