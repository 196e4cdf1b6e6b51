#pragma once

#include <simdjson.h>

#include <optional>
#include <string>

namespace loupe::io {

using JsonValue = simdjson::dom::element;

/// JSON that may be large. Also takes what Python writes: NaN, Infinity, and one value on each line.
class JsonDocument {
public:
    /// Throws Error with the line and the cause.
    explicit JsonDocument(const std::string& text);

    JsonValue root() const { return root_; }
    /// The text as standard JSON, if it was not that already.
    const std::optional<std::string>& rewritten() const { return rewritten_; }

private:
    simdjson::dom::parser parser_;
    JsonValue root_;
    std::optional<std::string> rewritten_;
};

/// A number, or a string that spells one.
std::optional<double> numberOf(JsonValue value);
/// A string without its quotes, a whole number without a point, or anything else as JSON.
std::string textOf(JsonValue value);
std::optional<JsonValue> memberOf(JsonValue value, std::string_view key);
/// Empty unless the value is a list.
std::vector<JsonValue> itemsOf(JsonValue value);

} // namespace loupe::io
