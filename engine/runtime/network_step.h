#pragma once

#include <algorithm>

#include "engine/network/networks.h"
#include "engine/runtime/devices.h"
#include "engine/runtime/run_request.h"

// These read the attributes of a step whose role is RunsNetwork.
namespace loupe {

/// Returns the model's names for the step's outputs, each once.
inline Words tensorsAskedOf(const Attributes& attrs) {
    Words tensors;
    for (const char* list : {"outputs", "also"}) {
        for (const std::string& tensor : attrs.names(list)) {
            if (std::ranges::count(tensors, tensor) == 0) tensors.push_back(tensor);
        }
    }
    return tensors;
}

inline RuntimeChoice runtimeChoiceOf(const Attributes& attrs, const RunSettings& settings) {
    const auto wordOrNothing = [&](std::string_view name) { return attrs.has(name) ? attrs.word(name) : ""; };
    return {wordOrNothing("runtime"), runtimeLibrary(), wordOrNothing("provider"), threadsFor(settings),
            attrs.number("time_limit")};
}

/// Returns a step that runs `model` from these tensors, each with what feeds it, to `outputs`.
inline Step networkStep(std::string name, const Reference& model,
                        const std::vector<std::pair<std::string, Reference>>& inputs, const Words& outputs,
                        Settings attrs = {}) {
    Step step{
        .name = std::move(name), .op = "network", .inputs = {{"model", model}}, .attrs = std::move(attrs)};
    Words fed;
    for (const auto& [tensor, source] : inputs) {
        fed.push_back(tensor);
        step.inputs["x" + std::to_string(fed.size())] = source;
    }
    step.attrs["inputs"] = fed;
    step.attrs["outputs"] = outputs;
    step.attrs.erase("also");
    return step;
}

} // namespace loupe
