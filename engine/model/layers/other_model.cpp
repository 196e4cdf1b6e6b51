#include "engine/model/layers/other_model.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/edit/edits.h"
#include "engine/model/layers/layer_pairs.h"
#include "engine/model/whole_model.h"
#include "engine/runtime/network_step.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

/// Returns the steps between the model's inputs and its outputs, with the outputs' own.
std::set<std::string> graphStepsOf(const Experiment& experiment) {
    std::set<std::string> inputs, inside;
    for (const auto& [tensor, source] : experiment.model->inputs) inputs.insert(source.name);
    for (const auto& [tensor, output] : experiment.model->outputs) inside.insert(output.name);
    for (const Step& step : experiment.steps | std::views::reverse) {
        if (!inside.contains(step.name)) continue;
        for (const auto& [port, source] : step.inputs) {
            if (!inputs.contains(source.name) && experiment.findStep(source.name)) inside.insert(source.name);
        }
    }
    return inside;
}

/// Outputs are paired by name, or else by their order.
Words outputCounterparts(const ModelGraph& ours, const ModelGraph& theirs, Words& notes) {
    if (std::ranges::all_of(ours.outputs, [&](const std::string& name) {
            return std::ranges::count(theirs.outputs, name) > 0;
        }))
        return ours.outputs;
    if (ours.outputs.size() != theirs.outputs.size())
        fail("the models have other outputs: {} here, and {} there; open each by itself",
             listed(ours.outputs, "and"), listed(theirs.outputs, "and"));
    notes.emplace_back("The outputs have other names there, so they are paired by their order.");
    return theirs.outputs;
}

} // namespace

Reference showInnerTensor(Experiment& experiment, const std::string& tensor) {
    if (!experiment.model || !networkStepOf(experiment))
        fail("no runtime runs this graph, so each of its layers is a step already");
    Step& network = *experiment.findStep(networkStepOf(experiment)->name);
    // The tensor may lie before the step's own inputs, or need one that only later steps read.
    Words inputs = attributesOf(network).names("inputs");
    for (const auto& [name, source] : experiment.model->inputs) {
        if (std::ranges::count(inputs, name) > 0) continue;
        inputs.push_back(name);
        network.inputs[fmt::format("x{}", inputs.size())] = source;
    }
    network.attrs["inputs"] = inputs;
    network.attrs["also"] = Words{tensor};
    const Words tensors = tensorsAskedOf(attributesOf(network));
    return {network.name, plainNames(tensors)[std::ranges::find(tensors, tensor) - tensors.begin()]};
}

std::string innerTensorAt(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    if (!hasRole(step, OpRole::RunsNetwork) || signatureOf(*step).problem) return {};
    const Words tensors = tensorsAskedOf(attributesOf(*step)), outputs = plainNames(tensors);
    const auto found = std::ranges::find(outputs, reference.output);
    return found == outputs.end() ? "" : tensors[found - outputs.begin()];
}

std::shared_ptr<const ModelGraph> runnableModel(const Executor& executor, const Source& source,
                                                const std::stop_token& stop) {
    std::shared_ptr<const ModelGraph> model =
        executor.session().files().load(source.file, {}, {stop}).file->model;
    if (!model || !model->serialise) fail("{}: only two ONNX models can be compared", source.file.string());
    return model;
}

std::optional<std::string> inputCounterpart(const ModelGraph& ours, const ModelGraph& theirs,
                                            const std::string& tensor) {
    if (theirs.findInput(tensor) || (!ours.findInput(tensor) && theirs.producerOf(tensor))) return tensor;
    if (!ours.findInput(tensor) || ours.inputs.size() != theirs.inputs.size()) return std::nullopt;
    return theirs.inputs[ours.findInput(tensor) - ours.inputs.data()].name;
}

SwappedModel withOtherModel(const Executor& executor, const Experiment& experiment, const Source& other,
                            const std::stop_token& stop) {
    SwappedModel swapped{experiment};
    Experiment& result = swapped.experiment;
    const auto fed = wireModelInputs(result);
    const OpenedModel& notes = *experiment.model;
    const auto ours = runnableModel(executor, modelInputOf(experiment)->source, stop),
               theirs = runnableModel(executor, other, stop);
    result.findInput(notes.input)->source = other;
    result.model.reset();
    result.expectations.clear();

    std::vector<Step> added;
    const auto convertedTo = [&](std::optional<DType> dtype, const Reference& source) {
        if (!dtype) return source;
        const std::string name = unusedName(experiment, fmt::format("converted{}", added.size()));
        return Reference{
            added.emplace_back(Step{name, "cast", {{"x", source}}, {{"to", std::string(nameOf(*dtype))}}})
                .name};
    };
    std::vector<std::pair<std::string, Reference>> inputs;
    for (const auto& [tensor, source] : fed) {
        const std::optional<std::string> name = inputCounterpart(*ours, *theirs, tensor);
        const DeclaredTensor* declared = name ? theirs->findInput(*name) : nullptr;
        // Only floats of another width are the same input. Whole pixels would need another recipe.
        if (name)
            inputs.emplace_back(
                *name, convertedTo(declared && declared->dtype && isFloat(*declared->dtype) ? declared->dtype
                                                                                            : std::nullopt,
                                   source));
    }

    const Step* network = networkStepOf(experiment);
    const std::string name = network ? network->name : unusedName(experiment, "network");
    const Words outputs = outputCounterparts(*ours, *theirs, swapped.notes),
                shown = network ? tensorsAskedOf(attributesOf(*network)) : Words{};
    Step whole = networkStep(name, {notes.input}, inputs, outputs, network ? network->attrs : Settings{});
    std::vector<LayerPair> layers = pairLayers(*ours, *theirs);
    std::erase_if(layers, [&](const LayerPair& layer) {
        return !network || std::ranges::count(attributesOf(*network).names("also"), layer.name) == 0;
    });
    Words inner;
    for (const LayerPair& layer : layers) inner.push_back(layer.theirs.tensor);
    whole.attrs["also"] = inner;
    added.push_back(whole);
    const auto outputFor = [&](const Words& tensors, const std::string& tensor) {
        return Reference{name, plainNames(tensors)[std::ranges::find(tensors, tensor) - tensors.begin()]};
    };
    const Words asked = tensorsAskedOf(attributesOf(whole));
    for (const LayerPair& layer : layers) {
        Reference there = outputFor(asked, layer.theirs.tensor);
        if (const auto& levels = layer.theirs.quantiser; layer.theirs.holdsLevels)
            there = {added
                         .emplace_back(Step{unusedName(experiment, there.output + "_values"),
                                            "dequantize",
                                            {{"x", there}},
                                            {{"scale", levels->scale}, {"zero_point", levels->zeroPoint}}})
                         .name};
        swapped.counterparts[outputFor(shown, layer.name)] = there;
    }
    for (std::size_t i = 0; i < outputs.size() && i < notes.outputs.size(); ++i) {
        const std::optional<DType> dtype = ours->declaredOutputs[i].dtype;
        const Reference source =
            convertedTo(dtype && isFloat(*dtype) ? dtype : std::nullopt, outputFor(asked, outputs[i]));
        added.push_back({notes.outputs[i].second.name, "identity", {{"x", source}}});
    }

    // The new steps take the place of the graph's last, after which all that reads an output lies.
    const std::set<std::string> inside = graphStepsOf(experiment);
    std::set<std::string> gone = inside;
    for (const auto& [tensor, output] : notes.outputs) gone.erase(output.name);
    std::size_t left = inside.size();
    for (const Step& step : std::exchange(result.steps, {})) {
        const bool readsGone = std::ranges::any_of(
            step.inputs, [&](const auto& input) { return gone.contains(input.second.name); });
        if (inside.contains(step.name)) {
            if (--left == 0) result.steps.insert(result.steps.end(), added.begin(), added.end());
        } else if (readsGone) {
            gone.insert(step.name);
        } else {
            result.steps.push_back(step);
        }
    }
    validate(result);
    if (digestOfGraphSteps(experiment, notes) != notes.digest)
        swapped.notes.emplace_back(
            "The steps made from our graph have been edited, and the other model runs as it is in its file.");
    return swapped;
}

} // namespace loupe
