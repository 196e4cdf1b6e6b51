#pragma once

#include <algorithm>
#include <cmath>

#include "engine/graph/reference.h"
#include "engine/io/json.h"

// Moves typed fields out of a JSON object and back. A value of the wrong kind is left in the object, and so
// ends up among the annotations: it may be someone else's note under the same key.

namespace loupe {

/// Calls `read` with the member, and removes the member if `read` returns true.
template <class Read>
void takeMember(Json& object, const char* key, Read read) {
    if (object.contains(key) && read(object[key])) object.erase(key);
}

/// The field is text, a flag or a number, or an optional one.
template <class Field>
void takeField(Json& object, const char* key, Field& field) {
    takeMember(object, key, [&](const Json& value) {
        using Plain = typename decltype(std::optional(field))::value_type;
        const bool fits = std::is_same_v<Plain, std::string> ? value.is_string()
                          : std::is_same_v<Plain, bool>      ? value.is_boolean()
                          : std::is_integral_v<Plain>
                              ? value.is_number() && std::abs(value.get<double>()) < 0x1p62 &&
                                    value.get<double>() == std::trunc(value.get<double>())
                              : value.is_number();
        if (fits) field = value.get<Plain>();
        return fits;
    });
}

inline bool isListOfNumbers(const Json& value, std::size_t length) {
    return value.is_array() && value.size() == length && std::ranges::all_of(value, &Json::is_number);
}

/// Writes a whole number as 2, where the library would write 2.0.
inline Json plainNumber(double number) {
    const bool isWhole = number == std::trunc(number) && std::abs(number) < 0x1p53;
    return isWhole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

inline Annotations annotationsIn(const Json& object) {
    Annotations annotations;
    for (const auto& member : object.items()) annotations[member.key()] = jsonText(member.value());
    return annotations;
}

/// A field that has been set since wins over an annotation under its key. Two objects there are merged.
inline Json withAnnotations(Json object, const Annotations& annotations) {
    for (const auto& [key, json] : annotations) {
        const Json kept = parseJson(json);
        if (!object.contains(key)) {
            object[key] = kept;
        } else if (kept.is_object() && object[key].is_object()) {
            for (const auto& member : kept.items()) {
                if (!object[key].contains(member.key())) object[key][member.key()] = member.value();
            }
        }
    }
    return object;
}

} // namespace loupe
