#include "engine/analysis/amendment.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/io/json.h"

namespace loupe {
namespace {

void insertAtPort(Experiment& experiment, const Insertion& insertion) {
    StepWriter writer(experiment, insertion.step);
    const Reference source = stepNamed(experiment, insertion.step).inputs.at(insertion.port);
    const Reference result = insertion.write(writer, source);
    stepNamed(experiment, insertion.step).inputs[insertion.port] = result;
}

/// Whatever names the result then means the new one, and only extra outputs stay with the old step.
void insertAfter(Experiment& experiment, const Insertion& insertion) {
    const std::string& name = insertion.step;
    validate(experiment, Reference{name});
    const std::string plain = unusedName(experiment, name + "_plain");
    const auto keepExtraOutput = [&](Reference& source) {
        if (source.name == name && !source.output.empty()) source.name = plain;
    };
    for (Step& step : experiment.steps) {
        for (auto& [port, source] : step.inputs) keepExtraOutput(source);
    }
    for (Expectation& expectation : experiment.expectations) keepExtraOutput(expectation.of);

    const auto own = std::ranges::find(experiment.steps, name, &Step::name);
    const bool isInput = own == experiment.steps.end();
    const auto next = isInput ? experiment.steps.begin() : own + 1;
    const std::string group = isInput ? "" : own->group;
    const auto classNames = isInput ? decltype(Step::classNames){} : own->classNames;
    const Index first = next - experiment.steps.begin(), following = experiment.steps.end() - next;
    StepWriter writer(experiment, following == 0 ? "" : next->name);
    (isInput ? experiment.findInput(name)->name : own->name) = plain;
    const Reference result = insertion.write(writer, {plain});
    for (Index place = first; place < std::ssize(experiment.steps) - following; ++place)
        experiment.steps[place].group = group;
    Step& last = stepNamed(experiment, result.name);
    last.name = name;
    last.classNames = classNames;
}

} // namespace

Reference StepWriter::add(const std::string& op, std::map<std::string, Reference, std::less<>> inputs,
                          Settings attrs, std::string like) {
    return {addStep(experiment_, {op, op, std::move(inputs), std::move(attrs), std::move(like)}, before_)};
}

Reference StepWriter::apply(const std::string& op, const Reference& x, Settings attrs) {
    return add(op, {{"x", x}}, std::move(attrs));
}

Reference StepWriter::combine(const std::string& op, const Reference& x, const Tensor& y) {
    return add(op, {{"x", x}, {"y", literal(op + "_y", y)}});
}

Reference StepWriter::literal(std::string_view name, const Tensor& value) {
    return {addInput(experiment_, name, {.literal = value})};
}

std::string Insertion::text() const {
    return port.empty() ? fmt::format("new steps after {}: {}", step, what)
                        : fmt::format("new steps before {}: {}", step, what);
}

std::string insertionsJson(const std::vector<Insertion>& insertions) {
    Words objects;
    for (const Insertion& insertion : insertions)
        objects.push_back(fmt::format(R"({{"step": {}, "port": {}, "what": {}}})", jsonString(insertion.step),
                                      insertion.port.empty() ? "null" : jsonString(insertion.port),
                                      jsonString(insertion.what)));
    return fmt::format("[{}]", fmt::join(objects, ", "));
}

std::string Amendment::text() const {
    Words lines;
    for (const SettingChange& change : settings) lines.push_back(change.target + " = " + change.value);
    for (const Insertion& insertion : insertions) lines.push_back(insertion.text());
    return fmt::format("{}", fmt::join(lines, "\n"));
}

Amendment Amendment::operator+(const Amendment& more) const {
    Amendment both = *this;
    for (const SettingChange& change : more.settings) {
        std::erase_if(both.settings, [&](const SettingChange& each) { return each.target == change.target; });
        both.settings.push_back(change);
    }
    std::ranges::copy(more.insertions, std::back_inserter(both.insertions));
    return both;
}

Experiment amended(Experiment experiment, const Amendment& amendment) {
    experiment = withSettings(std::move(experiment), amendment.settings);
    if (amendment.insertions.empty()) return experiment;
    withPlainWiring(experiment, [&](Experiment& changed, Words&) {
        for (const Insertion& insertion : amendment.insertions)
            insertion.port.empty() ? insertAfter(changed, insertion) : insertAtPort(changed, insertion);
    });
    validate(experiment);
    return experiment;
}

} // namespace loupe
