#pragma once

#include <simdjson.h>

#include <optional>
#include <string>

namespace loupe::io {

using JsonValue = simdjson::dom::element;

/// Parses JSON that may be large. It also takes what Python writes: NaN, Infinity, and one value on each
/// line.
class JsonDocument {
public:
    /// Throws Error with the line and the cause.
    explicit JsonDocument(const std::string& text);

    JsonValue root() const { return root_; }
    /// Returns the text as standard JSON, if it was not that already.
    const std::optional<std::string>& rewritten() const { return rewritten_; }

private:
    simdjson::dom::parser parser_;
    JsonValue root_;
    std::optional<std::string> rewritten_;
};

/// Accepts a number, or a string that spells one.
std::optional<double> numberOf(JsonValue value);
/// Returns a string without its quotes, a whole number without a point, or anything else as JSON.
std::string textOf(JsonValue value);
std::optional<JsonValue> memberOf(JsonValue value, std::string_view key);
/// Returns no items unless the value is a list.
std::vector<JsonValue> itemsOf(JsonValue value);

} // namespace loupe::io
