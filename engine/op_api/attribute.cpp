#include "engine/op_api/attribute.h"

#include <algorithm>
#include <cmath>

#include "kernels/error.h"

namespace loupe {
namespace {

Words wordsOf(const std::vector<Choice>& choices) {
    Words words;
    for (const Choice& choice : choices) words.push_back(choice.word);
    return words;
}

std::string rangeText(const Range& range) {
    if (std::isinf(range.lowest)) return {};
    if (std::isinf(range.highest)) return fmt::format(" from {} up", range.lowest);
    return fmt::format(" from {} to {}", range.lowest, range.highest);
}

/// JSON has no infinity, so it comes as a word.
std::optional<double> numberOrInfinity(const Setting& value) {
    if (value == Setting("inf")) return INFINITY;
    if (value == Setting("-inf")) return -INFINITY;
    return numberIn(value);
}

} // namespace

std::string Attribute::expectation() const {
    switch (type) {
        case AttributeType::Flag: return "true or false";
        case AttributeType::Integer: return "a whole number" + rangeText(range);
        case AttributeType::Number: return "a number" + rangeText(range);
        case AttributeType::Choice: return listed(wordsOf(choices));
        case AttributeType::Numbers: return "a number, or a list of them";
        case AttributeType::Text: return "a word";
        case AttributeType::Names: return "a name, or a list of them";
        case AttributeType::Integers: break;
    }
    Words counts;
    for (const int length : lengths) counts.push_back(std::to_string(length));
    Words forms = wordsOf(choices);
    forms.push_back("a whole number" + rangeText(range));
    forms.push_back(counts.empty() ? "a list of them" : "a list of " + listed(counts));
    return listed(forms);
}

Setting Attribute::validated(const Setting& value) const {
    const auto inRange = [&](double number) { return number >= range.lowest && number <= range.highest; };
    const auto isWhole = [&](double number) { return inRange(number) && number == std::trunc(number); };
    const std::optional<double> number = numberOrInfinity(value);
    const auto* word = std::get_if<std::string>(&value);
    const auto* list = std::get_if<std::vector<double>>(&value);

    if (type == AttributeType::Flag && std::holds_alternative<bool>(value)) return value;
    if (type == AttributeType::Number && number && inRange(*number)) return *number;
    if (type == AttributeType::Numbers && number) return *number;
    if (type == AttributeType::Numbers && list && !list->empty()) return value;
    if (type == AttributeType::Text && word) return value;
    if (type == AttributeType::Names) {
        if (std::holds_alternative<Words>(value)) return value;
        // Exporters name many tensors by a number.
        if (!list) return Words{settingText(value)};
        Words names;
        for (const double entry : *list) names.push_back(settingText(entry));
        return names;
    }
    const bool takesWhole = type == AttributeType::Integer || type == AttributeType::Integers || takesCode;
    // Exporters write "no limit" as the largest int64, so a huge count is clamped and not refused.
    constexpr double huge = 0x1p62;
    if (takesWhole && number && std::isfinite(*number) && isWhole(*number)) {
        return static_cast<std::int64_t>(std::clamp(*number, -huge, huge));
    }
    if (type == AttributeType::Integers && list && std::ranges::all_of(*list, isWhole) &&
        (lengths.empty() || std::ranges::count(lengths, std::ssize(*list)) > 0)) {
        std::vector<double> clamped = *list;
        for (double& entry : clamped) entry = std::clamp(entry, -huge, huge);
        return clamped;
    }
    if (word && std::ranges::count(choices, *word, &Choice::word) > 0) return value;

    const auto meant = word ? likelyMeant(*word, wordsOf(choices)) : std::nullopt;
    const std::string got = word ? '"' + *word + '"' : settingText(value);
    if (meant) fail("{} cannot be {}; did you mean \"{}\"?", name, got, *meant);
    fail("{} must be {}, got {}", name, expectation(), got);
}

const Setting& Attributes::at(std::string_view name) const {
    const auto found = settings_.find(name);
    if (found == settings_.end()) throw std::logic_error(fmt::format("attribute {} is not set", name));
    return found->second;
}

bool Attributes::is(std::string_view name, std::string_view word) const {
    const auto* value = has(name) ? std::get_if<std::string>(&at(name)) : nullptr;
    return value && *value == word;
}

std::vector<double> Attributes::numbers(std::string_view name) const {
    const auto* list = std::get_if<std::vector<double>>(&at(name));
    return list ? *list : std::vector{number(name)};
}

std::vector<Index> Attributes::integers(std::string_view name) const {
    const auto* list = std::get_if<std::vector<double>>(&at(name));
    return list ? std::vector<Index>(list->begin(), list->end()) : std::vector{integer(name)};
}

} // namespace loupe
