#include <cmath>

#include "engine/analysis/shrink/axis_links.h"
#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/graph/history.h"
#include "engine/op_api/declare.h"
#include "engine/ops/gradient/hooks.h"
#include "engine/ops/gradient/seed_region.h"

namespace loupe::ops::gradient {
namespace {

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& of = inputs.at("of");
    const TensorSpec& wrt = inputs.at("wrt");
    if (inputs.contains("seed")) {
        const TensorSpec& seed = realInput(inputs, "seed");
        if (broadcastShape({seed.shape, of.shape}) != of.shape) {
            fail("seed must have the shape of \"of\", {}, or broadcast to it, got {}", shapeText(of.shape),
                 shapeText(seed.shape));
        }
    }
    if (attrs.has("seed_region")) seedBlocks(attrs.at("seed_region"), of.shape);
    return {floatDTypeOf(wrt.dtype), wrt.shape};
}

void run(Call& call) {
    const Tensor& of = call.input("of");
    const DType dtype = floatDTypeOf(of.dtype());
    Tensor seed = call.has("seed") ? castTo(call, call.input("seed"), dtype) : Tensor::scalar(dtype, 1);
    if (const auto region = seedMask(call.attrs, of.shape())) seed = masked(call, *region, seed);
    call.set(call.history->backpropagate(call, broadcastTo(call, seed, of.shape()), call.result));
}

void linkAxes(AxisLinks& links, const Step& step) {
    links.alignRight(step.inputs.at("wrt"), {step.name});
    if (step.inputs.contains("seed")) links.alignRight(step.inputs.at("seed"), step.inputs.at("of"));
}

std::string addGradient(Starter& starter, const std::string& selected) {
    const Step* step = starter.experiment.findStep(selected);
    const Reference of{selected, ""};
    const auto makesFloats = [&](const Step& earlier) {
        const std::optional<TensorSpec> spec = starter.specAt({earlier.name});
        return spec && isFloat(spec->dtype);
    };
    const Reference wrt =
        step ? originOf(starter.experiment, mainSource(*step).value_or(of), makesFloats) : of;
    return addStep(starter.experiment,
                   {.name = "d_" + wrt.name, .op = "gradient", .inputs = {{"of", of}, {"wrt", wrt}}});
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "gradient",
        .title = "Gradient",
        .group = "Main",
        .summary = "How one tensor changes with another, in reverse mode.",
        .details = "It passes through every step between the two, summing where paths join. The result has "
                   "wrt's shape, and its "
                   "dtype if that is a float, else float32. With no path it is zeros, and a finding names "
                   "the step that stops it. "
                   "`0 × NaN` is NaN, so the trap in `select(x > 0, sqrt(x), 0)` shows. A gradient through "
                   "another gradient step is an error.",
        .ports = {{"of", "The result to differentiate."},
                  {"wrt", "The tensor to differentiate it by."},
                  {"seed", "The gradient that arrives at the result; ones if left out.", PortRole::Tensor,
                   true}},
        .attributes = {integersAttribute(
            "seed_region", "Seed region", Unset{"everywhere"}, {0, INFINITY}, {},
            "The seed is 0 outside these blocks of the result. Each is its first index and "
            "then its end on every axis: [12, 20, 13, 21] is one element of a matrix.")},
        .infer = infer,
        .run = run,
        .gradient = [](Backward&) -> Tensor {
            fail("the path runs through another gradient step, and second derivatives are not supported");
        },
        .readsHistory = true,
        .variesByFramework = true,
        .role = OpRole::Differentiates,
        .why = whyHooks(),
        .findings = findingHooks(),
        .diagnose = {.notRules = {"seed_region"}},
        // A seed may have the shape of a strided output, which no crop of the input would keep in step.
        .shrink = {.linkAxes = linkAxes, .droppablePorts = {"seed"}},
        .script = scriptHooks(),
        .starter = {.add = addGradient},
    });
}

} // namespace loupe::ops::gradient
