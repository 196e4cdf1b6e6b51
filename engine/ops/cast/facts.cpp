#include "engine/ops/cast/facts.h"

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/io/json.h"

namespace loupe::ops::cast {
namespace {

Json toJson(const BitPattern& bits) {
    return {{"dtype", nameOf(bits.dtype)},
            {"value", bits.value},
            {"bits", jsonTextOrNull(bits.sign + bits.exponent + bits.fraction)}};
}

} // namespace

std::string_view changeName(Change change) {
    constexpr std::array<std::string_view, 8> names{
        "exact",      "rounded",         "saturated", "wrapped",
        "overflowed", "flushed to zero", "NaN lost",  "imaginary part dropped"};
    return names.at(static_cast<std::size_t>(change));
}

Json CastFacts::json() const {
    Json byFramework = Json::object();
    for (const auto& [framework, value] : frameworks) byFramework[framework] = value;
    return {{"before", toJson(before)},       {"after", toJson(after)},
            {"change", changeName(change)},   {"below", jsonTextOrNull(below)},
            {"above", jsonTextOrNull(above)}, {"frameworks", byFramework}};
}

std::string CastFacts::picture() const {
    std::string text = "\n";
    for (const BitPattern* bits : {&before, &after}) {
        const std::string fields = bits->sign.empty()
                                       ? bits->fraction
                                       : fmt::format("{} {} {}", bits->sign, bits->exponent, bits->fraction);
        text += fmt::format("  {:<14}{:<16} {}\n", nameOf(bits->dtype), bits->value, fields);
    }
    return text;
}

} // namespace loupe::ops::cast
