#include "engine/edit/edits.h"

#include <algorithm>

#include "engine/edit/arrangement.h"
#include "engine/graph/written_boxes.h"
#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {
namespace {

bool isTaken(const Experiment& experiment, std::string_view name) {
    return experiment.findInput(name) || experiment.findStep(name);
}

void erase(Experiment& experiment, const std::string& name) {
    std::erase_if(experiment.inputs, [&](const Input& input) { return input.name == name; });
    std::erase_if(experiment.steps, [&](const Step& step) { return step.name == name; });
    std::erase_if(experiment.expectations, [&](const Expectation& each) { return each.of.name == name; });
}

void dropIfUnreadLiteral(Experiment& experiment, const std::string& name) {
    const Input* input = experiment.findInput(name);
    if (input && input->source.literal && readersOf(experiment, name).empty()) erase(experiment, name);
}

/// `name` is a copy, since the caller's may be the one that is erased.
void cutOut(Experiment& experiment, std::string name) {
    const Step* step = experiment.findStep(name);
    const std::optional<Reference> replacement = step ? mainSource(*step) : std::nullopt;
    const auto wires = step ? step->inputs : decltype(step->inputs){};

    for (Step& reader : experiment.steps) {
        for (auto& [port, source] : reader.inputs) {
            if (replacement && source == Reference{name, ""}) source = *replacement;
        }
        std::erase_if(reader.inputs, [&](const auto& wire) { return wire.second.name == name; });
    }
    erase(experiment, name);
    for (const auto& [port, source] : wires) dropIfUnreadLiteral(experiment, source.name);
}

bool isOnlyAFilter(const Experiment& experiment, const std::string& name) {
    return std::ranges::all_of(experiment.steps, [&](const Step& step) {
        return std::ranges::all_of(step.inputs, [&](const auto& wire) {
            return wire.second.name != name ||
                   signatureOf(step).findPort(wire.first)->role == PortRole::Filter;
        });
    });
}

} // namespace

Step& stepNamed(Experiment& experiment, std::string_view name) {
    Step* step = experiment.findStep(name);
    if (!step) throw Error(unknownWord("step", name, namesOf(experiment.steps)));
    return *step;
}

std::string unusedName(const Experiment& experiment, std::string_view stem) {
    std::string name(stem);
    for (int number = 2; isTaken(experiment, name); ++number) name = fmt::format("{}{}", stem, number);
    return name;
}

Words readersOf(const Experiment& experiment, std::string_view name) {
    Words readers;
    for (const Step& step : experiment.steps) {
        if (std::ranges::any_of(step.inputs, [&](const auto& wire) { return wire.second.name == name; })) {
            readers.push_back(step.name);
        }
    }
    return readers;
}

Reference originOf(const Experiment& experiment, Reference tensor,
                   const std::function<bool(const Step&)>& passes) {
    for (const Step* step; tensor.output.empty() && (step = experiment.findStep(tensor.name));) {
        if (hasRole(step, OpRole::Differentiates) || keepsBoxes(*step) || !opOf(*step).gradient ||
            !mainSource(*step) || !passes(*step))
            break;
        tensor = *mainSource(*step);
    }
    return tensor;
}

std::string addInput(Experiment& experiment, std::string_view name, Source source) {
    checkName(name);
    experiment.inputs.push_back({unusedName(experiment, name), std::move(source)});
    return experiment.inputs.back().name;
}

std::string addStep(Experiment& experiment, Step step, std::string_view before) {
    checkName(step.name);
    if (experiment.steps.size() >= maxSteps) fail("an experiment holds at most {} steps", grouped(maxSteps));
    step.name = unusedName(experiment, step.name);
    const auto place = std::ranges::find(experiment.steps, before, &Step::name);
    // A step that lands inside a group would otherwise cut it in two.
    if (place != experiment.steps.begin() && place != experiment.steps.end() &&
        place->group == place[-1].group)
        step.group = place->group;
    return experiment.steps.insert(place, std::move(step))->name;
}

void removeNode(Experiment& experiment, const std::string& name) {
    if (!isTaken(experiment, name)) throw Error(unknownWord("name", name, experiment.names()));
    // A bypassed step's readers have been led around it already. Any other may itself be such a reader.
    const Step* step = experiment.findStep(name);
    if (step && isBypassed(*step)) return cutOut(experiment, name);
    withPlainWiring(experiment, [&](Experiment& changed, Words&) { cutOut(changed, name); });
}

void renameNode(Experiment& experiment, const std::string& name, const std::string& newName) {
    if (newName == name) return;
    checkName(newName);
    if (isTaken(experiment, newName)) fail("the name \"{}\" is taken", newName);
    const auto follow = [&, oldName = name](std::string& each) {
        if (each == oldName) each = newName;
    };
    renameInBypasses(experiment, name, newName);
    if (experiment.model) {
        OpenedModel model = *experiment.model;
        follow(model.input);
        follow(model.result);
        for (auto& [tensor, source] : model.inputs) follow(source.name);
        for (auto& [tensor, output] : model.outputs) follow(output.name);
        experiment.model = std::make_shared<const OpenedModel>(std::move(model));
    }
    for (Input& input : experiment.inputs) {
        follow(input.name);
        if (input.source.baselineOf) follow(input.source.baselineOf->name);
        if (auto& edit = input.source.editOf) {
            follow(edit->step);
            follow(edit->standsFor.name);
            std::map<std::string, std::string> files;
            for (std::pair<std::string, std::string> file : edit->files) {
                follow(file.first);
                files.insert(file);
            }
            edit->files = files;
        }
    }
    for (Expectation& expectation : experiment.expectations) follow(expectation.of.name);
    for (Step& step : experiment.steps) {
        follow(step.name);
        for (auto& [port, source] : step.inputs) follow(source.name);
    }
}

void rewire(Experiment& experiment, const std::string& step, const std::string& port,
            const std::optional<Reference>& source) {
    Step& reader = stepNamed(experiment, step);
    const Signature signature = signatureOf(reader);
    if (!signature.findPort(port)) throw Error(unknownWord("port", port, namesOf(signature.ports)));
    if (source) {
        validate(experiment, *source);
        const Step* writer = experiment.findStep(source->name);
        if (writer && writer >= &reader) fail("{} can read only inputs and earlier steps", step);
    }
    const auto former = reader.inputs.extract(port);
    if (source) reader.inputs[port] = *source;
    if (former) dropIfUnreadLiteral(experiment, former.mapped().name);
}

void wireLiteral(Experiment& experiment, const std::string& step, const std::string& port, Source literal) {
    const auto& wires = stepNamed(experiment, step).inputs;
    if (const auto wire = wires.find(port); wire != wires.end()) {
        Input* input = experiment.findInput(wire->second.name);
        const auto readsIt = [&](const auto& other) { return other.second.name == wire->second.name; };
        const bool isOwn = readersOf(experiment, wire->second.name).size() == 1 &&
                           std::ranges::count_if(wires, readsIt) == 1;
        if (input && input->source.literal && wire->second.output.empty() &&
            (isOwn || isOnlyAFilter(experiment, input->name))) {
            input->source = std::move(literal);
            return;
        }
    }
    rewire(experiment, step, port, std::nullopt);
    rewire(experiment, step, port,
           Reference{addInput(experiment, step + '_' + port, std::move(literal)), ""});
}

void dropLostWires(Experiment& experiment, const std::string& step) {
    Step& changed = stepNamed(experiment, step);
    if (!opOf(changed).extendSignature) return;
    const Signature signature = signatureOf(changed);
    const auto isLost = [&](const Reference& source) {
        return source.name == step && !signature.hasOutput(source.output);
    };
    std::erase_if(changed.inputs, [&](const auto& wire) { return !signature.findPort(wire.first); });
    for (Step& reader : experiment.steps)
        std::erase_if(reader.inputs, [&](const auto& wire) { return isLost(wire.second); });
    std::erase_if(experiment.expectations, [&](const Expectation& each) { return isLost(each.of); });
}

void replaceInput(Experiment& experiment, const std::string& name, Source source) {
    Input* input = experiment.findInput(name);
    if (!input) throw Error(unknownWord("input", name, namesOf(experiment.inputs)));
    if (source.literal && holdsWrittenBoxes(input->source)) source.options = input->source.options;
    Annotations notes = input->source.annotations;

    source.annotations.merge(notes);

    Experiment changed = experiment;
    changed.findInput(name)->source = std::move(source);
    validate(changed);
    experiment = std::move(changed);
}

} // namespace loupe
