#include <fmt/ranges.h>

#include <cmath>

#include "engine/analysis/explain/facts_json.h"

namespace loupe {

Json jsonNumber(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

Json jsonTextOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json jsonLinks(const std::vector<Link>& links) {
    Json list = Json::array();
    for (const Link& link : links) {
        list.push_back({{"role", link.role},
                        {"tensor", link.element.tensor.text()},
                        {"at", link.element.at},
                        {"value", link.value}});
    }
    return list;
}

std::string explanationText(const Explanation& explanation) {
    std::string text = fmt::format("{} is {}\n\n{}\n", explanation.element.text(), explanation.value,
                                   fmt::join(explanation.sentences, "\n"));
    if (explanation.facts) text += explanation.facts->picture();
    if (!explanation.links.empty()) text += '\n';
    for (const Link& link : explanation.links)
        text += fmt::format("{:<15}{} {} {}\n", link.role, link.element.text(), link.verb, link.value);
    return text;
}

std::string explanationJson(const Explanation& explanation) {
    const Json json{{"tensor", explanation.element.tensor.text()},
                    {"at", explanation.element.at},
                    {"op", jsonTextOrNull(explanation.op)},
                    {"value", explanation.value},
                    {"because", explanation.sentences},
                    {"links", jsonLinks(explanation.links)},
                    {"facts", explanation.facts ? explanation.facts->json() : Json::object()}};
    return jsonText(json) + '\n';
}

} // namespace loupe
