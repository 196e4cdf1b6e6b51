#pragma once

#include <map>
#include <string>

namespace loupe {

/// The keys of a saved object that the program does not know, each with its value as JSON text. They are the
/// user's own, or a later release's, and are saved again as they came.
using Annotations = std::map<std::string, std::string, std::less<>>;

/// It is written `name`, or `name.output`.
struct Reference {
    std::string name;
    /// The main output has an empty name.
    std::string output;

    static Reference parse(std::string_view text);
    std::string text() const { return output.empty() ? name : name + '.' + output; }
    auto operator<=>(const Reference&) const = default;
};

} // namespace loupe
