#pragma once

#include "engine/io/boxes/columns.h"
#include "engine/io/text/json_document.h"

namespace loupe::io {

/// Holds the members of one object at a time. Those of a nested box, such as "box": {"x1": ...}, count as its
/// own.
class JsonRecord {
public:
    /// Anything but an object has no members.
    void read(JsonValue value);
    /// Lets go of all that points into a document, before the next one is read.
    void forgetText();

    std::string_view key(std::size_t column) const { return keys_[column]; }
    bool has(std::string_view name) const;
    bool hasBox() const;
    /// Returns whether each member is a list with an entry for each box. The record must have a box.
    bool holdsParallelLists() const;

    std::vector<JsonValue> values;
    /// The pointer stays valid as long as the record does.
    const Columns* columns = nullptr;

private:
    void add(simdjson::dom::object object, bool outermost);
    bool namesBox(std::string_view name);

    std::vector<std::string_view> keys_;
    std::vector<std::string_view> previousKeys_;
    std::map<Words, Columns> columnsByKeys_;
    std::map<std::string_view, bool> boxKeys_;
};

} // namespace loupe::io
