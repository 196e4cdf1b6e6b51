#include "engine/io/boxes/json_record.h"

#include <algorithm>

namespace loupe::io {

void JsonRecord::read(JsonValue value) {
    keys_.clear();
    values.clear();
    simdjson::dom::object object;
    if (value.get(object) == simdjson::SUCCESS) add(object, true);
    // Nearly every object has the keys of the one before, and working out their roles is slow.
    if (columns && keys_ == previousKeys_) return;
    previousKeys_ = keys_;
    const Words names(keys_.begin(), keys_.end());
    auto found = columnsByKeys_.find(names);
    if (found == columnsByKeys_.end()) found = columnsByKeys_.emplace(names, columnsNamed(names)).first;
    columns = &found->second;
}

void JsonRecord::forgetText() {
    previousKeys_.clear();
    boxKeys_.clear();
    columns = nullptr;
}

bool JsonRecord::has(std::string_view name) const {
    return std::ranges::count(keys_, name) > 0;
}

bool JsonRecord::hasBox() const {
    if (columns->box.empty()) return false;
    // "boxes": [{...}] holds records, and is not one.
    const JsonValue box = values[columns->box[0]];
    return !box.is_object() && !box.at(0).is_object();
}

bool JsonRecord::holdsParallelLists() const {
    const JsonValue box = values[columns->box[0]];
    return box.is_array() && (columns->box.size() == 4 || box.at(0).error() || box.at(0).is_array());
}

void JsonRecord::add(simdjson::dom::object object, bool outermost) {
    for (const auto [name, value] : object) {
        if (outermost && value.is_object() && namesBox(name)) {
            add(value.get_object().value_unsafe(), false);
        } else {
            keys_.push_back(name);
            values.push_back(value);
        }
    }
}

bool JsonRecord::namesBox(std::string_view name) {
    auto found = boxKeys_.find(name);
    if (found == boxKeys_.end()) found = boxKeys_.emplace(name, roleOf(name).role == Role::WholeBox).first;
    return found->second;
}

} // namespace loupe::io
