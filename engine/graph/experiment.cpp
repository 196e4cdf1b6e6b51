#include "engine/graph/experiment.h"

#include <algorithm>
#include <utility>

#include "engine/graph/written_boxes.h"
#include "engine/io/load.h"
#include "kernels/backend.h"

namespace loupe {
namespace {

template <class Named>
const Named* findNamed(const std::vector<Named>& elements, std::string_view name) {
    const auto found = std::ranges::find(elements, name, &Named::name);
    return found == elements.end() ? nullptr : &*found;
}

/// The extra outputs of each name that a reference may use.
using Scope = std::map<std::string, Words, std::less<>>;

Words outputsOf(const Input& input) {
    return input.source.literal && !holdsWrittenBoxes(input.source)
               ? Words{}
               : Words{"boxes", "scores", "classes", "turned"};
}

void checkWord(std::string_view kind, const std::string& word, const Words& valid) {
    if (std::ranges::count(valid, word) == 0) throw Error(unknownWord(kind, word, valid));
}

void checkReference(const Experiment& experiment, const Scope& scope, const Reference& reference) {
    const auto found = scope.find(reference.name);
    if (found == scope.end()) {
        if (experiment.findStep(reference.name))
            fail("\"{}\" is not an earlier step; a step reads only what comes before it", reference.name);
        Words names;
        for (const auto& [name, outputs] : scope) names.push_back(name);
        throw Error(unknownWord("name", reference.name, names));
    }
    if (reference.output.empty()) return;
    if (std::ranges::count(found->second, reference.output) > 0) return;
    const Step* step = experiment.findStep(reference.name);
    const auto problem = step && findOp(step->op) ? signatureOf(*step).problem : std::nullopt;
    fail("{}: {}", reference.name, problem.value_or(unknownWord("output", reference.output, found->second)));
}

void declare(Scope& scope, const std::string& name, Words outputs) {
    checkName(name);
    if (!scope.emplace(name, std::move(outputs)).second) fail("the name is used twice");
}

void checkStep(const Experiment& experiment, Scope& scope, const Step& step) {
    const Op* op = findOp(step.op);
    if (!op) throw Error(unknownWord("op", step.op, namesOf(allOps())));
    const Signature signature = signatureOf(step);
    for (const auto& input : step.inputs) {
        if (signature.problem && !signature.findPort(input.first)) throw Error(*signature.problem);
        checkWord("input", input.first, namesOf(signature.ports));
        within("input " + input.first, [&] { checkReference(experiment, scope, input.second); });
    }
    for (const auto& [name, value] : step.attrs) checkWord("attribute", name, namesOf(op->attributes));
    if (!step.backend.empty()) checkWord("backend", step.backend, {backendNames.begin(), backendNames.end()});
    declare(scope, step.name, namesOf(signature.extraOutputs));
}

Scope checkedScope(const Experiment& experiment) {
    if (experiment.steps.size() > maxSteps) {
        fail("{} steps are over the limit of {}", grouped(std::ssize(experiment.steps)), grouped(maxSteps));
    }
    Scope scope;
    for (const Input& input : experiment.inputs) {
        within(fmt::format("input \"{}\"", input.name), [&] {
            for (const auto& [name, value] : input.source.options)
                checkWord("option", name, fileOptionNames());
            declare(scope, input.name, outputsOf(input));
        });
    }
    for (const Step& step : experiment.steps) {
        within(fmt::format("step \"{}\"", step.name), [&] { checkStep(experiment, scope, step); });
    }
    return scope;
}

} // namespace

Reference Reference::parse(std::string_view text) {
    const std::size_t dot = text.find('.');
    if (dot == std::string_view::npos) return {std::string(text), {}};
    return {std::string(text.substr(0, dot)), std::string(text.substr(dot + 1))};
}

const Op& opOf(const Step& step) {
    return *findOp(step.op);
}

Signature signatureOf(const Step& step) {
    return opOf(step).signatureFor(step.attrs);
}

const Input* Experiment::findInput(std::string_view name) const {
    return findNamed(inputs, name);
}

const Step* Experiment::findStep(std::string_view name) const {
    return findNamed(steps, name);
}

Input* Experiment::findInput(std::string_view name) {
    return const_cast<Input*>(findNamed(inputs, name));
}

Step* Experiment::findStep(std::string_view name) {
    return const_cast<Step*>(findNamed(steps, name));
}

Words Experiment::names() const {
    Words names = namesOf(inputs);
    for (const Step& step : steps) names.push_back(step.name);
    return names;
}

void checkName(std::string_view name) {
    if (name.empty()) fail("a name cannot be empty");
    if (const std::size_t at = name.find_first_of(".,="); at != std::string_view::npos) {
        fail("a name cannot hold '{}', which references and the command line use as a separator", name[at]);
    }
}

void validate(const Experiment& experiment) {
    const Scope scope = checkedScope(experiment);
    for (const Expectation& expectation : experiment.expectations) {
        within("expect", [&] { checkReference(experiment, scope, expectation.of); });
    }
}

void validate(const Experiment& experiment, const Reference& reference) {
    validate(experiment, std::vector{reference});
}

void validate(const Experiment& experiment, const std::vector<Reference>& references) {
    const Scope scope = checkedScope(experiment);
    for (const Reference& reference : references) checkReference(experiment, scope, reference);
}

} // namespace loupe
