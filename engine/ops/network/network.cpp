#include <algorithm>

#include "engine/analysis/explain/why_context.h"
#include "engine/edit/starters.h"
#include "engine/network/networks.h"
#include "engine/op_api/declare.h"
#include "engine/runtime/network_step.h"

namespace loupe::ops::network {
namespace {

std::string portFor(std::size_t input) {
    return fmt::format("x{}", input + 1);
}

void extendSignature(const Attributes& attrs, Signature& signature) {
    const Words inputs = attrs.names("inputs"), tensors = tensorsAskedOf(attrs),
                outputs = plainNames(tensors);
    signature.ports.resize(1);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        signature.ports.push_back({portFor(i), fmt::format("The model's tensor {}.", inputs[i])});
    for (std::size_t i = 0; i < tensors.size(); ++i)
        signature.extraOutputs.push_back({outputs[i], fmt::format("The model's tensor {}.", tensors[i])});
}

std::shared_ptr<const ModelGraph> modelOf(const Call& call) {
    const LoadedFile* file = call.around.fileAt("model");
    if (!file || !file->model) fail("model must be wired straight to a model's file");
    return file->model;
}

/// Only the runtime knows what comes out.
TensorSpec inferNothing(const Attributes&, const InputSpecs&) {
    return {DType::Float32, {unknownExtent}};
}

void runNetwork(Call& call) {
    NetworkRequest request{.model = modelOf(call),
                           .outputs = tensorsAskedOf(call.attrs),
                           .choice = runtimeChoiceOf(call.attrs, *call.around.settings)};
    for (const std::string& name : call.attrs.names("inputs"))
        request.inputs.emplace_back(name, call.launcher.onHost(call.input(portFor(request.inputs.size()))));
    const NetworkResult result = call.around.networks->run(request, call.launcher.stop());

    Launcher::Record& record = call.launcher.record();
    record.runtime = result.runtime;
    record.runtimeNote = result.note;
    if (result.loading) record.trace.push_back(*result.loading);
    const auto ownTime = std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double, std::milli>(result.milliseconds));
    const Clock::time_point end = Clock::now();
    record.trace.push_back({SpanKind::Kernel, result.runtime, {}, false, end - ownTime, end});
    const Words outputs = plainNames(request.outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) call.set(outputs[i], result.outputs.at(i));
    call.set(result.outputs.front());
}

void explainOutput(WhyContext& context) {
    const Words tensors = tensorsAskedOf(context.attrs()), outputs = plainNames(tensors);
    const std::string& output = context.answer.element.tensor.output;
    const std::string& tensor =
        tensors.at(output.empty() ? 0 : std::ranges::find(outputs, output) - outputs.begin());
    const Reference& model = context.step().inputs.at("model");
    const RunResult result = context.fetch({{context.step().name}});
    const GraphNode* node = result.fileOf(model.name)->model->producerOf(tensor);
    context.say("It is in the model's tensor {}, which {} computed.", tensor,
                result.reports.at(context.step().name).note);
    if (node)
        context.say("A {} node makes it from {}. To see an inner tensor, name it under \"Also show\".",
                    node->op, listed(node->reads(), "and"));
}

void runWeights(Call& call) {
    const auto model = modelOf(call);
    const auto found = model->constants.find(call.attrs.word("tensor"));
    if (found == model->constants.end()) fail("the model has no constant \"{}\"", call.attrs.word("tensor"));
    call.launcher.handOver("the file is read on the host");
    call.set(found->second());
}

std::string refuseToStart(Starter&, const std::string&) {
    fail("this step comes with a model; drop a .onnx file to open one");
}

Attribute namesAttribute(std::string name, std::string label, std::string help) {
    return attributeOf(AttributeType::Names, std::move(name), std::move(label), Unset{"none"},
                       std::move(help));
}

} // namespace

void declare(std::vector<Op>& ops) {
    const Port model{"model", "A model's file.", PortRole::Model};
    ops.push_back({
        .name = "network",
        .title = "Network",
        .group = "Model",
        .summary = "A part of an ONNX model, run by a real runtime in a helper process.",
        .details = "The step has an input `x1`, `x2` and so on for each of `inputs`, and an output for each "
                   "of `outputs` and `also`, "
                   "with `_` for any character that a name cannot hold. The first is its main output. A "
                   "gradient stops here.",
        .ports = {model, {"x1", "The first of `inputs`."}},
        .attributes =
            {choiceAttribute("runtime", "Runtime", Unset{"the best installed"},
                             {{"onnxruntime", "ONNX Runtime"}, {"opencv", "OpenCV dnn"}},
                             "What runs it. The step's report says which did."),
             namesAttribute("also", "Also show",
                            "Inner tensors to give as outputs too. A runtime may then fuse fewer nodes."),
             rare(attributeOf(
                 AttributeType::Text, "provider", "Provider", Unset{"CPU"},
                 "One of the execution providers that the ONNX Runtime in use offers, such as CUDA.")),
             rare(numberAttribute("time_limit", "Time limit", RuntimeChoice{}.seconds, {0.01, 86400},
                                  std::nullopt,
                                  "The runtime is stopped if loading or a run takes more seconds.")),
             rare(namesAttribute("inputs", "From tensors", "The model's tensors that are fed.")),
             rare(namesAttribute("outputs", "To tensors", "The model's tensors that come out."))},
        .extendSignature = extendSignature,
        .infer = inferNothing,
        .run = runNetwork,
        .variesByDevice = true,
        .variesByFramework = true,
        .role = OpRole::RunsNetwork,
        .why = {.explain = explainOutput},
        .diagnose = {.notRules = {"runtime", "also", "provider", "inputs", "outputs"}},
        .starter = {.add = refuseToStart},
    });
    ops.push_back({
        .name = "weights",
        .title = "Constant of a model",
        .group = "Model",
        .summary = "A constant tensor that is stored in a model, such as its anchors.",
        .ports = {model},
        .attributes = {attributeOf(AttributeType::Text, "tensor", "Tensor", mustBeGiven,
                                   "Its name in the model.")},
        .infer = inferNothing,
        .run = runWeights,
        .starter = {.add = refuseToStart},
    });
}

} // namespace loupe::ops::network
