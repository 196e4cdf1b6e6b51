#include "engine/op_api/manual.h"

#include <fmt/format.h>

#include "engine/io/json.h"

namespace loupe {
namespace {

constexpr std::string_view introduction = R"(# Ops

<!-- Made from the declarations in engine/ops by `tensorloupe ops --markdown`. Edit those, not this page. -->

To learn what an op computes and what you can set on it, find it below, or run `tensorloupe ops nms`. To try an attribute
or another framework's rules, set it for one run:

```console
$ tensorloupe run datasets/coins.loupe.json --set kept.like=tfjs --print kept.count
...
kept.count: int64 scalar
  24
```

Each op has one default behaviour, the same on every backend. `like` makes a step behave as a framework does on an
x86-64 CPU, by giving values to ordinary attributes; an attribute that the step sets itself wins. The rules reproduce
answers recorded from TensorFlow 2.19, TF.js 4.22, PyTorch 2.13 with torchvision 0.28, ONNX Runtime 1.26, OpenCV 4.6,
SciPy 1.17 and NumPy 2.4. Where a framework lacks a dtype, its nearest rule applies and a finding says so.

Scalars and empty tensors are ordinary. Operands broadcast as in NumPy. Two operands of different dtypes meet in the
float one, or else in the smallest dtype that holds both; a scalar takes the dtype of a float tensor beside it.
)";

std::string defaultText(const Attribute& attribute) {
    if (attribute.byDefault) return '`' + settingText(*attribute.byDefault) + '`';
    return attribute.required() ? "required" : attribute.whenUnset;
}

std::string table(std::string_view heading, std::string_view rule, const Words& rows) {
    return rows.empty() ? ""
                        : fmt::format("\n| {} |\n|{}|\n| {} |\n", heading, rule, fmt::join(rows, " |\n| "));
}

std::string rulesText(const Settings& settings) {
    Words rules;
    for (const auto& [name, value] : settings)
        rules.push_back(fmt::format("`{}: {}`", name, settingText(value)));
    return rules.empty() ? "Nothing" : listed(rules, "and");
}

std::string frameworkRow(const FrameworkRules& like) {
    std::string row = fmt::format("`{}` | {}.", like.framework, rulesText(like.rules));
    for (const FrameworkRules::Case& each : like.cases)
        row += fmt::format(" With {}, instead: {}.", each.when, rulesText(each.rules));
    return like.remark.empty() ? row : row + ' ' + like.remark;
}

template <class T, class Describe>
Words each(const std::vector<T>& elements, Describe describe) {
    Words rows;
    for (const T& element : elements) rows.push_back(describe(element));
    return rows;
}

} // namespace

std::string opManual(const Op& op) {
    const auto portRow = [](const Port& port) {
        return fmt::format("`{}`{} | {}", port.name, port.optional ? " (optional)" : "", port.help);
    };
    const auto attributeRow = [](const Attribute& a) {
        return fmt::format("`{}` | {} | {} | {}{}", a.name, a.expectation(), defaultText(a), a.help,
                           a.wirable ? " An input of this name may give it." : "");
    };
    const auto outputRow = [](const ExtraOutput& output) {
        return fmt::format("`.{}` | {}", output.name, output.help);
    };
    return fmt::format("### {}\n\n{}\n", op.name, op.summary) +
           (op.details.empty() ? "" : '\n' + op.details + '\n') +
           table("input | holds", "---|---", each(op.ports, portRow)) +
           table("attribute | takes | default | meaning", "---|---|---|---",
                 each(op.attributes, attributeRow)) +
           table("extra output | holds", "---|---", each(op.extraOutputs, outputRow)) +
           table("`like` | sets", "---|---", each(op.frameworks, frameworkRow));
}

std::string opsManual() {
    Words contents;
    std::string sections;
    std::string_view group;
    for (const Op& op : allOps()) {
        const bool startsGroup = op.group != group;
        group = op.group;
        if (startsGroup) {
            contents.push_back(op.group + " | ");
            sections += fmt::format("\n## {}\n", group);
        }
        contents.back() += fmt::format("{0}[{1}](#{1})", startsGroup ? "" : ", ", op.name);
        sections += '\n' + opManual(op);
    }
    return std::string(introduction) + table("group | ops", "---|---", contents) + sections;
}

std::string opsSummary() {
    std::string text;
    std::string_view group;
    for (const Op& op : allOps()) {
        if (op.group != group) text += fmt::format("{}{}\n", group.empty() ? "" : "\n", op.group);
        group = op.group;
        text += fmt::format("  {:<17}{}\n", op.name, op.summary);
    }
    return text;
}

std::string opJson(const Op& op) {
    const auto portJson = [](const Port& port) {
        return fmt::format(R"({{"name": {}, "optional": {}}})", jsonString(port.name), port.optional);
    };
    const auto attributeJson = [](const Attribute& a) {
        return fmt::format(R"({{"name": {}, "takes": {}, "required": {}, "default": {}, "help": {}}})",
                           jsonString(a.name), jsonString(a.expectation()), a.required(),
                           a.byDefault ? settingJson(*a.byDefault) : "null", jsonString(a.help));
    };
    const auto frameworkJson = [](const FrameworkRules& like) {
        Words rules;
        for (const auto& [name, value] : like.rules)
            rules.push_back(jsonString(name) + ": " + settingJson(value));
        return fmt::format("{}: {{{}}}", jsonString(like.framework), fmt::join(rules, ", "));
    };
    return fmt::format(
        R"({{"name": {}, "summary": {}, "inputs": [{}], "attributes": [{}], "outputs": [{}], "like": {{{}}}}})",
        jsonString(op.name), jsonString(op.summary), fmt::join(each(op.ports, portJson), ", "),
        fmt::join(each(op.attributes, attributeJson), ", "),
        fmt::join(each(namesOf(op.extraOutputs), jsonString), ", "),
        fmt::join(each(op.frameworks, frameworkJson), ", "));
}

} // namespace loupe
