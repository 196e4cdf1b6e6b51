#include "engine/analysis/diagnose/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include "engine/analysis/compare/difference.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/io/literal.h"
#include "engine/op_api/rearrangement.h"

namespace loupe {
namespace {

/// These are the clauses for the options of an input, which has no op to ask.
const std::map<std::string, std::string>& inputClauses() {
    static const std::map<std::string, std::string> clauses{
        {"box_format", "reads boxes as {}"},
        {"preset", "uses the filter {}"},
        {"exif=false", "does not turn the photo upright"}};
    return clauses;
}

std::string filledIn(std::string clause, const std::string& value, const Step* step) {
    const std::size_t open = clause.find('{');
    if (open == clause.npos) return clause;
    const std::string attribute = clause.substr(open + 1, clause.find('}') - open - 1);
    return clause.replace(open, attribute.size() + 2,
                          attribute.empty() ? value : settingText(attributesOf(*step).at(attribute)));
}

std::string bypassClause(const Experiment& changed, const Step& step, bool isLeftOut) {
    const auto operand = step.inputs.find("y");
    const bool namesOperand = operand != step.inputs.end() && changed.findStep(operand->second.name);
    return fmt::format("{} the step {} ({}{})", isLeftOut ? "leaves out" : "does run", step.name, step.op,
                       namesOperand ? " with " + operand->second.text() : "");
}

/// Returns what in this input feels the change: "boxes 3 and 7 overlap by exactly 0.5". It is empty if
/// nothing stands out.
std::string exampleClause(TrialRunner& runner, const SettingChanges& from, const SettingChanges& to) {
    const Experiment before = runner.changedBy(from), after = runner.changedBy(to);
    const Reference reference = runner.evidence().reference;
    std::vector<Reference> wanted{reference};
    const Step* last = after.findStep(reference.name);
    const bool isPlainCast =
        hasRole(last, OpRole::Converts) && reference.output.empty() && !rearranges(last->attrs);
    if (isPlainCast) wanted.push_back(mainSource(*last).value());
    // A bypass rewires, so the two may read different tensors.
    for (const Experiment* each : {&before, &after}) {
        for (const Step& step : each->steps) {
            if (const auto references = opOf(step).diagnose.exampleReferences)
                std::ranges::copy(references(*each, step), std::back_inserter(wanted));
        }
    }
    const RunResult was = runner.run(from, wanted);
    const RunResult is = runner.run(to, wanted);
    if (!was.missing.empty() || !is.missing.empty()) return {};
    for (const Step& step : after.steps) {
        const auto exampleOf = opOf(step).diagnose.exampleOf;
        if (!exampleOf) continue;
        std::string example = exampleOf({before, *before.findStep(step.name), was}, {after, step, is});
        if (!example.empty()) return example;
    }

    const Tensor& old = was.tensors.at(reference);
    const Tensor& now = is.tensors.at(reference);
    const TensorDifference difference = differenceOf(now, old, {}, runner.stop());
    if (!difference.comparable)
        return fmt::format("{} is then {} and not {}", reference.text(), shapeText(now.shape()),
                           shapeText(old.shape()));
    if (difference.first < 0) return {};
    const Index first = difference.first;
    const std::string source =
        isPlainCast ? fmt::format(", from {},", elementText(is.tensors.at(mainSource(*last).value()), first))
                    : "";
    return fmt::format(
        "{}{} is then {} and not {}{}", Element{reference, indexOf(now.shape(), first)}.text(), source,
        elementText(now, first), elementText(old, first),
        difference.count > 1 ? fmt::format(" ({} change)", counted(difference.count, "element")) : "");
}

/// Returns the rules of a framework that this match needs.
SettingChanges rulesBehind(TrialRunner& runner, const Trial& match, std::size_t place) {
    const std::string name = Reference::parse(match.changes[place].target).name;
    Trial spelledOut = match;
    spelledOut.changes.erase(spelledOut.changes.begin() + place);
    const Settings before = attributesOf(*runner.changedBy(spelledOut.changes).findStep(name)).all();
    const Settings after = attributesOf(*runner.changedBy(match.changes).findStep(name)).all();
    for (const auto& [key, value] : after) {
        if (!before.contains(key) || before.at(key) != value)
            spelledOut.changes.push_back({name + '.' + key, settingText(value)});
    }
    SettingChanges rules = runner.minimised(spelledOut).changes;
    std::erase_if(rules,
                  [&](const SettingChange& rule) { return std::ranges::count(match.changes, rule) > 0; });
    return rules;
}

} // namespace

std::string ruleClause(const Experiment& changed, const SettingChange& rule) {
    const auto [name, attribute] = Reference::parse(rule.target);
    const Step* step = changed.findStep(name);
    if (step && attribute == "bypassed") return bypassClause(changed, *step, rule.value == "true");
    const auto& clauses = step ? opOf(*step).diagnose.clauses : inputClauses();
    if (const auto exact = clauses.find(attribute + '=' + rule.value); exact != clauses.end())
        return filledIn(exact->second, rule.value, step);
    if (rule.value == "null") return fmt::format("leaves {} out", rule.target);
    if (const auto any = clauses.find(attribute); any != clauses.end())
        return filledIn(any->second, rule.value, step);
    return fmt::format("has {} at {}", rule.target, rule.value);
}

std::string reasonFor(TrialRunner& runner, const SettingChanges& base, const Trial& match) {
    if (match.changes.empty()) return "The experiment gives this result as it is.";
    const Experiment changed = runner.changedBy(match.changes);
    Words parts, own;
    for (std::size_t i = 0; i < match.changes.size(); ++i) {
        const SettingChange& change = match.changes[i];
        if (!change.target.ends_with(".like")) {
            own.push_back(ruleClause(changed, change));
            continue;
        }
        Words rules;
        for (const SettingChange& rule : rulesBehind(runner, match, i))
            rules.push_back(ruleClause(changed, rule));
        parts.push_back(
            fmt::format("{} {}", change.value == "null" ? "The default" : frameworkTitle(change.value),
                        rules.empty() ? "has other rules for " + Reference::parse(change.target).name
                                      : listed(rules, "and")));
    }
    if (!own.empty())
        parts.push_back(fmt::format("{} code {}", parts.empty() ? "Your" : "your", listed(own, "and")));
    const std::string example = exampleClause(runner, base, match.changes);
    return fmt::format("{}{}.", fmt::join(parts, "; "), example.empty() ? "" : ", and " + example);
}

} // namespace loupe
