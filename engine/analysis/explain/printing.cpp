#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/analysis/explain/explanation.h"
#include "engine/io/json.h"
#include "engine/op_api/op.h"

// An explanation for a terminal and for a script.
namespace loupe {
namespace {

constexpr std::array tapStateNames{"lost", "won", "tied", "outside", "masked"};

std::string cellOf(const TapFact& tap, bool erodes) {
    if (tap.state == TapState::Outside) return "outside ";
    if (tap.state == TapState::Masked) return ". ";
    const std::string sum =
        tap.weight.empty() ? tap.sum
                           : fmt::format("{} {} {} = {}", tap.pixel, erodes ? '-' : '+', tap.weight, tap.sum);
    return sum + (tap.state == TapState::Won ? '*' : tap.state == TapState::Tied ? '=' : ' ');
}

std::string picture(const WindowFacts& facts) {
    Words cells;
    std::size_t width = 0;
    for (const TapFact& tap : facts.taps)
        width = std::max(width, cells.emplace_back(cellOf(tap, facts.erodes)).size());
    std::string text = "\n";
    for (Index i = 0; i < std::ssize(cells); ++i)
        text += fmt::format("  {:>{}}{}", cells[i], width, (i + 1) % facts.columns == 0 ? "\n" : "");
    return text + "  (* wins, = ties)\n";
}

std::string picture(const CastFacts& facts) {
    std::string text = "\n";
    for (const BitPattern* bits : {&facts.before, &facts.after}) {
        const std::string fields = bits->sign.empty()
                                       ? bits->fraction
                                       : fmt::format("{} {} {}", bits->sign, bits->exponent, bits->fraction);
        text += fmt::format("  {:<14}{:<16} {}\n", nameOf(bits->dtype), bits->value, fields);
    }
    return text;
}

std::string picture(const auto&) {
    return {};
}

Json numberJson(double value) {
    return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

Json textOrNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json toJson(const Link& link) {
    return {{"role", link.role},
            {"tensor", link.element.tensor.text()},
            {"at", link.element.at},
            {"value", link.value}};
}

Json toJson(const std::vector<Link>& links) {
    Json list = Json::array();
    for (const Link& link : links) list.push_back(toJson(link));
    return list;
}

Json toJson(std::monostate) {
    return Json::object();
}

Json toJson(const WindowFacts& facts) {
    Json taps = Json::array();
    for (const TapFact& tap : facts.taps) {
        taps.push_back({{"state", tapStateNames.at(static_cast<std::size_t>(tap.state))},
                        {"row", tap.row},
                        {"column", tap.column},
                        {"pixel", textOrNull(tap.pixel)},
                        {"weight", textOrNull(tap.weight)},
                        {"sum", textOrNull(tap.sum)}});
    }
    return {{"rows", facts.rows}, {"columns", facts.columns}, {"taps", taps}};
}

Json toJson(const BitPattern& bits) {
    return {{"dtype", nameOf(bits.dtype)},
            {"value", bits.value},
            {"bits", textOrNull(bits.sign + bits.exponent + bits.fraction)}};
}

Json toJson(const CastFacts& facts) {
    Json frameworks = Json::object();
    for (const auto& [framework, value] : facts.frameworks) frameworks[framework] = value;
    return {{"before", toJson(facts.before)},     {"after", toJson(facts.after)},
            {"change", changeName(facts.change)}, {"below", textOrNull(facts.below)},
            {"above", textOrNull(facts.above)},   {"frameworks", frameworks}};
}

Json toJson(const BranchFacts& facts) {
    return {{"branch", facts.tookX ? "x" : "y"}};
}

Json toJson(const SuppressionFacts& facts) {
    Json json{
        {"fate", fateName(facts.fate)}, {"other", nullptr}, {"removed", facts.removed}, {"turn", nullptr}};
    if (facts.other >= 0) {
        json["other"] = {{"box", facts.other},
                         {"iou", numberJson(facts.iou)},
                         {"containment", numberJson(facts.containment)},
                         {"margin", numberJson(facts.margin)}};
    }
    if (facts.turn)
        json["turn"] = {{"attribute", facts.turn->attribute},
                        {"value", parseJson(settingJson(facts.turn->value))}};
    return json;
}

Json toJson(const GradientFacts& facts) {
    Json json{{"fed_by", toJson(facts.fedBy)}, {"slopes", nullptr}, {"nan_step", textOrNull(facts.nanStep)}};
    if (const auto& slopes = facts.slopes) {
        json["slopes"] = {{"step", slopes->step},
                          {"left", numberJson(slopes->left)},
                          {"right", numberJson(slopes->right)},
                          {"agrees", slopes->agrees},
                          {"at_tie", slopes->atTie}};
    }
    return json;
}

} // namespace

std::string explanationText(const Explanation& explanation) {
    std::string text = fmt::format("{} is {}\n\n{}\n", explanation.element.text(), explanation.value,
                                   fmt::join(explanation.sentences, "\n"));
    text += std::visit([](const auto& facts) { return picture(facts); }, explanation.facts);
    if (!explanation.links.empty()) text += '\n';
    for (const Link& link : explanation.links)
        text += fmt::format("{:<15}{} {} {}\n", link.role, link.element.text(),
                            link.role == "fed by" ? "sends" : "is", link.value);
    return text;
}

std::string explanationJson(const Explanation& explanation) {
    const Json json{
        {"tensor", explanation.element.tensor.text()},
        {"at", explanation.element.at},
        {"op", textOrNull(explanation.op)},
        {"value", explanation.value},
        {"because", explanation.sentences},
        {"links", toJson(explanation.links)},
        {"facts", std::visit([](const auto& facts) { return toJson(facts); }, explanation.facts)}};
    return jsonText(json) + '\n';
}

} // namespace loupe
