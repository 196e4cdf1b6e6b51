#include "engine/io/text/json_document.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/io/json.h"
#include "engine/io/text/cells.h"
#include "engine/words.h"
#include "kernels/buffer.h"
#include "kernels/error.h"

namespace loupe::io {
namespace {

/// Quotes NaN and Infinity, and makes a list of JSON Lines. Lines keep their numbers.
std::string standardised(std::string_view text) {
    std::string result = " ";
    int depth = 0;
    bool inString = false;
    bool closed = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (inString) {
            if (c == '\\' && i + 1 < text.size()) result += text[i++];
            inString = c != '"';
        } else if (c == '"') {
            inString = true;
        } else if (c == '[' || c == '{') {
            if (depth == 0 && closed) {
                result[0] = '[';
                result += ',';
            }
            if (++depth > deepestNesting) fail("nesting is over the limit of {}", deepestNesting);
        } else if (c == ']' || c == '}') {
            closed = --depth == 0;
        } else if (c == 'N' || c == 'I' || c == '-') {
            constexpr std::array<std::string_view, 3> words{"NaN", "Infinity", "-Infinity"};
            const auto* word =
                std::ranges::find_if(words, [&](auto w) { return text.substr(i).starts_with(w); });
            if (word != words.end()) {
                result += fmt::format("\"{}\"", *word);
                i += word->size() - 1;
                continue;
            }
        }
        result += text[i];
    }
    if (depth > 0 && !inString) {
        fail("line {}: the JSON is cut short, with {} open", 1 + std::ranges::count(trimmed(text), '\n'),
             counted(depth, "bracket"));
    }
    if (inString)
        fail("line {}: the JSON is cut short, or a quote is missing before it",
             1 + std::ranges::count(trimmed(text), '\n'));
    return result[0] == '[' ? result + ']' : result.substr(1);
}

} // namespace

JsonDocument::JsonDocument(const std::string& text) {
    // The parser's tape takes up to eight bytes for each of the text's.
    if (text.size() > std::min<std::size_t>(memoryBudget() / 8, simdjson::SIMDJSON_MAXSIZE_BYTES) ||
        parser_.allocate(text.size(), deepestNesting + 1) != simdjson::SUCCESS) {
        fail("parsing {} MiB of JSON would pass the memory budget of {} MiB", text.size() >> 20,
             memoryBudget() >> 20);
    }
    if (parser_.parse(text).get(root_) == simdjson::SUCCESS) return;
    const std::string& standard = rewritten_.emplace(standardised(text));
    const simdjson::error_code error = parser_.parse(standard).get(root_);
    if (error == simdjson::SUCCESS) return;
    // The slower parser throws with the place of the error.
    parseJson(standard);
    fail("not valid JSON: {}", simdjson::error_message(error));
}

std::optional<double> numberOf(JsonValue value) {
    if (value.is_number()) return value.get_double().value_unsafe();
    if (!value.is_string()) return std::nullopt;
    const std::string_view text = trimmed(value.get_string().value_unsafe());
    return text.find(',') == text.npos ? numberInText(text) : std::nullopt;
}

std::string textOf(JsonValue value) {
    if (value.is_string()) return std::string(value.get_string().value_unsafe());
    if (value.is_int64()) return std::to_string(value.get_int64().value_unsafe());
    const double number = numberOf(value).value_or(NAN);
    return isWhole(number) ? std::to_string(static_cast<std::int64_t>(number)) : simdjson::minify(value);
}

std::optional<JsonValue> memberOf(JsonValue value, std::string_view key) {
    JsonValue member;
    return value[key].get(member) == simdjson::SUCCESS ? std::optional(member) : std::nullopt;
}

std::vector<JsonValue> itemsOf(JsonValue value) {
    std::vector<JsonValue> items;
    simdjson::dom::array list;
    if (value.get(list) != simdjson::SUCCESS) return items;
    items.reserve(list.size());
    for (const JsonValue item : list) items.push_back(item);
    return items;
}

} // namespace loupe::io
