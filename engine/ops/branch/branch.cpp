#include "engine/analysis/explain/why_context.h"
#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::branch {
namespace {

std::string portTaken(const Tensor& condition) {
    return condition.number(0) != 0 ? "then" : "else";
}

TensorSpec infer(const Attributes&, const InputSpecs& inputs) {
    if (elementCount(realInput(inputs, "condition").shape) != 1)
        fail("condition must be one value, got {}", shapeText(inputs.at("condition").shape));
    if (inputs.size() == 1) fail("then or else must be connected");
    const TensorSpec& first = inputs.at(inputs.contains("then") ? "then" : "else");
    const TensorSpec& last = inputs.at(inputs.contains("else") ? "else" : "then");
    if (first.dtype != last.dtype || first.rank() != last.rank())
        fail("then and else must have one dtype and rank, got {} and {}", specText(first), specText(last));
    return {first.dtype, Shape(first.rank(), unknownExtent)};
}

void run(Call& call) {
    const std::string port = portTaken(call.launcher.onHost(call.input("condition")));
    if (!call.has(port))
        fail("these inputs take the branch \"{}\", which has no steps here; open the model again with them",
             port);
    call.set(call.input(port));
}

std::optional<Tensor> gradient(Backward& back) {
    if (back.port == "condition") return std::nullopt;
    if (back.port == portTaken(back.launcher.onHost(back.input("condition")))) return back.incoming;
    return Tensor::zeros(back.incoming.dtype(), back.input(back.port).shape());
}

void explainBranch(WhyContext& context) {
    const std::string port = portTaken(context.input("condition"));
    const Link& source = context.answer.links.emplace_back(context.linkInput("source", port, context.at()));
    context.say("It is a copy of {}, since the condition is {}.", source.element.text(), port == "then");
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    step.inputs["then"] = source;
    step.inputs["condition"] = {
        addInput(starter.experiment, "condition", {.literal = Tensor::scalar(DType::Bool, 1)})};
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "branch",
        .title = "If",
        .group = "Model",
        .summary = "One of two tensors, whole, as a graph's If chooses.",
        .ports = {{"condition", "One value; true unless zero.", PortRole::Condition},
                  {.name = "then", .help = "The result if it is true.", .optional = true},
                  {.name = "else", .help = "The result if it is false.", .optional = true}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .why = {.explain = explainBranch},
        .starter = {.prepare = prepare},
    });
}

} // namespace loupe::ops::branch
