#include "engine/model/class_names.h"

#include <nlohmann/json.hpp>

#include "engine/io/json.h"
#include "engine/io/text/cells.h"

namespace loupe {
namespace {

/// Python prints a dict or a list much as JSON does, but for its quotes and its bare keys.
ClassNames namesInPythonText(std::string_view text) {
    ClassNames names;
    std::string digits;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char quote = text[at];
        if (quote >= '0' && quote <= '9') digits += quote;
        if (quote != '\'' && quote != '"') continue;
        std::string name;
        while (++at < text.size() && text[at] != quote)
            name += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
        names.emplace(integerIn(std::exchange(digits, {})).value_or(std::ssize(names)), name);
    }
    return names;
}

} // namespace

ClassNames classNamesIn(const ModelGraph& model) {
    for (const char* key : {"names", "class_names", "classes", "labels", "id2label"}) {
        const auto found = model.metadata.find(key);
        if (found == model.metadata.end()) continue;
        if (!Json::accept(found->second)) return namesInPythonText(found->second);
        ClassNames names;
        const Json listed = parseJson(found->second);
        for (const auto& entry : listed.items()) {
            const std::optional<Index> number = integerIn(entry.key());
            if (number && entry.value().is_string()) names[*number] = entry.value().get<std::string>();
        }
        return names;
    }
    return {};
}

} // namespace loupe
