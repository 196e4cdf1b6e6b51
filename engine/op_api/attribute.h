#pragma once

#include <limits>

#include "engine/setting.h"
#include "engine/words.h"
#include "kernels/dtype.h"
#include "kernels/shape.h"

namespace loupe {

enum class AttributeType {
    Flag,
    Integer,
    Number,
    Choice,
    /// It takes a whole number, a list of them, or one of `choices`.
    Integers,
    /// It takes a number, or a list of them.
    Numbers,
    /// It takes any one word.
    Text,
    /// It takes a name, or a list of them.
    Names,
};

struct Choice {
    std::string word;
    /// The form shows this in place of the word, unless it is empty.
    std::string label;
};

struct Range {
    double lowest = -std::numeric_limits<double>::infinity();
    double highest = std::numeric_limits<double>::infinity();
};

struct Attribute {
    std::string name;
    std::string label;
    AttributeType type = AttributeType::Flag;
    std::optional<Setting> byDefault;
    /// With no default, this says what leaving it out means ("all", "none"). It is empty if a value must be
    /// given.
    std::string whenUnset;
    std::vector<Choice> choices;
    /// The number, or each number of a list, must lie in this range.
    Range range;
    /// A slider covers only this part of the range.
    std::optional<Range> slider;
    /// A list must have one of these lengths, if any are given.
    std::vector<int> lengths;
    /// This Choice also takes a whole number, which the op interprets.
    bool takesCode = false;
    /// The form puts it under More.
    bool rare = false;
    /// The step has an optional port of the same name, and a tensor there gives the value.
    bool wirable = false;
    std::string help;

    bool required() const { return !byDefault && whenUnset.empty(); }
    /// Returns the value in this attribute's own type. Throws Error with what was expected and what came.
    Setting validated(const Setting& value) const;
    /// Returns text such as "a number from 0 to 1".
    std::string expectation() const;
};

/// These are the attributes in force for a step: its own, then its framework's, then the defaults.
class Attributes {
public:
    Attributes() = default;
    explicit Attributes(Settings settings) : settings_(std::move(settings)) {}

    const Settings& all() const { return settings_; }
    bool has(std::string_view name) const { return settings_.contains(name); }
    const Setting& at(std::string_view name) const;

    bool flag(std::string_view name) const { return std::get<bool>(at(name)); }
    Index integer(std::string_view name) const { return std::get<std::int64_t>(at(name)); }
    double number(std::string_view name) const { return std::get<double>(at(name)); }
    const std::string& word(std::string_view name) const { return std::get<std::string>(at(name)); }
    bool is(std::string_view name, std::string_view word) const;
    /// A single number is a list of one.
    std::vector<Index> integers(std::string_view name) const;
    std::vector<double> numbers(std::string_view name) const;
    /// It is empty if the attribute is unset.
    Words names(std::string_view name) const { return has(name) ? std::get<Words>(at(name)) : Words{}; }

private:
    Settings settings_;
};

} // namespace loupe
