#include "engine/edit/arrangement.h"

#include <algorithm>
#include <utility>

#include "engine/edit/edits.h"
#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {
namespace {

/// Returns what stands in for an output: the port of the same name, as for the boxes of nms.
std::optional<Reference> standIn(const Step& step, const std::string& output) {
    if (output.empty()) return mainSource(step);
    return step.inputs.contains(output) ? std::optional(step.inputs.at(output)) : std::nullopt;
}

void leadAround(Experiment& experiment, Step& step) {
    std::vector<BypassedWire> wires;
    for (Step& reader : experiment.steps) {
        for (auto& [port, source] : reader.inputs) {
            const auto other = source.name == step.name ? standIn(step, source.output) : std::nullopt;
            if (!other) continue;
            wires.push_back({reader.name, port, source.output});
            source = *other;
        }
    }
    step.bypassedBy = std::move(wires);
}

void leadThrough(Experiment& experiment, Step& step) {
    for (const auto& [name, port, output] : step.bypassedBy.value_or(std::vector<BypassedWire>{})) {
        Step* reader = experiment.findStep(name);
        // A wire that the user has moved since stays where they put it.
        if (reader && reader > &step && reader->inputs.contains(port) &&
            reader->inputs.at(port) == standIn(step, output)) {
            reader->inputs.at(port) = {step.name, output};
        }
    }
    step.bypassedBy.reset();
}

/// Returns the port by which a step takes the tensor that it transforms, if its result is the same kind of
/// thing.
Reference* chainWire(Step& step) {
    return step.inputs.contains("x") && step.inputs.at("x") == mainSource(step) ? &step.inputs.at("x")
                                                                                : nullptr;
}

void swapWithNext(Experiment& experiment, std::size_t place, bool movesDown) {
    Step& first = experiment.steps[place];
    Step& second = experiment.steps[place + 1];
    const auto wires = std::ranges::count_if(
        second.inputs, [&](const auto& wire) { return wire.second.name == first.name; });
    if (wires > 0) {
        if (wires > 1 || !chainWire(first) || !chainWire(second) ||
            *chainWire(second) != Reference{first.name})
            fail("{} reads {}, so it has to come after it", second.name, first.name);
        for (Step& reader : std::span(experiment.steps).subspan(place + 2)) {
            for (auto& [port, source] : reader.inputs) {
                if (source == Reference{second.name}) source.name = first.name;
            }
        }
        *chainWire(second) = std::exchange(*chainWire(first), {second.name});
    }
    // A step that moves past the edge of a group joins or leaves it, so that the group stays in one piece.
    const auto groupAt = [&](std::size_t at) {
        return at < experiment.steps.size() ? experiment.steps[at].group : "";
    };
    if (first.group != second.group) {
        Step& mover = movesDown ? first : second;
        const std::string beyond = groupAt(movesDown ? place + 2 : place - 1);
        const std::string& passed = (movesDown ? second : first).group;
        if (passed == beyond) {
            mover.group = passed;
        } else if (mover.group == groupAt(movesDown ? place - 1 : place + 2)) {
            mover.group.clear();
        }
    }
    std::swap(first, second);
}

} // namespace

void withPlainWiring(Experiment& experiment,
                     const std::function<void(Experiment&, Words& bypassed)>& change) {
    Experiment changed = experiment;
    Words bypassed;
    for (auto step = changed.steps.rbegin(); step != changed.steps.rend(); ++step) {
        if (!isBypassed(*step)) continue;
        bypassed.push_back(step->name);
        leadThrough(changed, *step);
    }
    change(changed, bypassed);
    for (Step& step : changed.steps) {
        if (std::ranges::count(bypassed, step.name) > 0) leadAround(changed, step);
    }
    experiment = std::move(changed);
}

void moveNode(Experiment& experiment, const std::string& name, int places) {
    validate(experiment, Reference{name});
    withPlainWiring(experiment, [&](Experiment& changed, Words&) {
        const bool isInput = changed.findInput(name);
        const Words names = isInput ? namesOf(changed.inputs) : namesOf(changed.steps);
        const Index from = std::ranges::find(names, name) - names.begin();
        if (from + places < 0) fail("{} is first already", name);
        if (from + places >= std::ssize(names)) fail("{} is last already", name);
        for (Index moved = 0; moved < std::abs(places); ++moved) {
            const Index upper = places > 0 ? from + moved : from - moved - 1;
            isInput ? std::swap(changed.inputs[upper], changed.inputs[upper + 1])
                    : swapWithNext(changed, upper, places > 0);
        }
    });
}

void setBypassed(Experiment& experiment, const std::string& step, bool bypassed) {
    if (!experiment.findStep(step)) fail("only a step can be bypassed, and {} is not one", step);
    if (bypassed && !mainSource(*experiment.findStep(step)))
        fail("{} reads nothing that could take its place", step);
    withPlainWiring(experiment, [&](Experiment&, Words& names) {
        std::erase(names, step);
        if (bypassed) names.push_back(step);
    });
}

bool isBypassed(const Step& step) {
    return step.bypassedBy.has_value();
}

void renameInBypasses(Experiment& experiment, const std::string& name, const std::string& newName) {
    for (Step& step : experiment.steps) {
        if (!step.bypassedBy) continue;
        for (BypassedWire& wire : *step.bypassedBy) {
            if (wire.reader == name) wire.reader = newName;
        }
    }
}

} // namespace loupe
