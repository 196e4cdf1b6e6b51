#include <fmt/ranges.h>

#include <algorithm>

#include "engine/analysis/explain/why_context.h"
#include "engine/analysis/shrink/axis_links.h"
#include "engine/edit/starters.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::concat {
namespace {

constexpr double mostInputs = 1024;

/// Returns x1, x2 and so on, in the order that they are joined.
Words portsOf(const Attributes& attrs) {
    Words ports;
    for (Index i = 1; i <= attrs.integer("count"); ++i) ports.push_back(fmt::format("x{}", i));
    return ports;
}

void extendSignature(const Attributes& attrs, Signature& signature) {
    const Words ports = portsOf(attrs);
    signature.ports.resize(ports.size(), signature.ports.back());
    for (std::size_t i = 0; i < ports.size(); ++i) signature.ports[i].name = ports[i];
}

std::size_t axisOf(const Attributes& attrs, int rank) {
    if (rank == 0) fail("x1 is a scalar, so it has no axis to join along; add one with expand_dims");
    return checkedAxis(attrs.integer("axis"), rank);
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& first = inputs.at("x1");
    const std::size_t axis = axisOf(attrs, first.rank());
    TensorSpec result = first;
    result.shape[axis] = 0;
    for (const std::string& port : portsOf(attrs)) {
        const TensorSpec& part = inputs.at(port);
        if (part.dtype != first.dtype)
            fail("x1 and {} must have one dtype, got {} and {}; cast one of them", port, nameOf(first.dtype),
                 nameOf(part.dtype));
        Shape fitting = first.shape;
        if (part.rank() == first.rank()) fitting[axis] = part.shape[axis];
        if (part.shape != fitting)
            fail("x1 and {} must have one shape but for axis {}, got {} and {}", port, axis,
                 shapeText(first.shape), shapeText(part.shape));
        result.shape[axis] += part.shape[axis];
    }
    return result;
}

void run(Call& call) {
    call.launcher.handOver("tensors are joined on the host");
    const auto& [dtype, shape] = call.result;
    const std::size_t axis = axisOf(call.attrs, call.result.rank());
    const Index rows = elementCount(shape) == 0 ? 0 : elementCount(shape, 0, axis);
    const Index rowBytes = elementCount(shape, axis) * sizeOf(dtype);
    Buffer joined = allocateFor(dtype, shape);
    Index offset = 0;
    for (const std::string& port : portsOf(call.attrs)) {
        const Tensor part = call.launcher.onHost(call.input(port));
        const Index bytes = elementCount(part.shape(), axis) * sizeOf(dtype);
        const char* from = part.values<char>().data();
        for (Index row = 0; row < rows; ++row)
            std::copy_n(from + row * bytes, bytes, joined.as<char>() + row * rowBytes + offset);
        offset += bytes;
        // Strings are views, so the result must keep each part's text alive.
        if (dtype == DType::String) joined = joined.keepingAlive(std::make_shared<Buffer>(part.buffer()));
    }
    call.set({dtype, shape, joined});
}

Tensor gradient(Backward& back) {
    const std::size_t axis = axisOf(back.attrs, back.incoming.rank());
    Index first = 0;
    for (const std::string& port : portsOf(back.attrs)) {
        if (port == back.port) break;
        first += back.input(port).shape()[axis];
    }
    return slicedAlong(back, back.incoming, axis, {first, back.input(back.port).shape()[axis]});
}

void explainSource(WhyContext& context) {
    Shape at = context.at();
    const std::size_t axis = axisOf(context.attrs(), static_cast<int>(at.size()));
    for (const std::string& port : portsOf(context.attrs())) {
        const Index extent = context.input(port).shape()[axis];
        if (at[axis] < extent) {
            const Link& source = context.answer.links.emplace_back(context.linkInput("source", port, at));
            return context.say("It is a copy of {}, which is input {} and starts at {} on axis {}.",
                               source.element.text(), port, context.at()[axis] - at[axis], axis);
        }
        at[axis] -= extent;
    }
}

/// Each part may be cut by itself along the joined axis.
void linkAxes(AxisLinks& links, const Step& step) {
    const Index rank = links.rankOf({step.name});
    const auto joined = static_cast<Index>(axisOf(attributesOf(step), static_cast<int>(rank)));
    for (const auto& [port, source] : step.inputs) {
        for (Index axis = 0; axis < rank; ++axis) {
            if (axis != joined) links.join({source, axis}, {{step.name}, axis});
        }
    }
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const Attributes attrs = dialect.writer.rulesFor(call.step, {"axis", "count"});
    Words parts;
    for (const std::string& port : portsOf(attrs))
        parts.push_back(dialect.cast(call.operand(port), call.result.dtype).text);
    return dialect.call(
        dialect.pick("concat", "cat", "concat"),
        {fmt::format("[{}]", fmt::join(parts, ", ")), std::to_string(axisOf(attrs, call.result.rank()))});
}

/// Joins the selected tensor with the first other input that fits below it, or else with itself.
void prepare(Starter& starter, Step& step, const Reference& source) {
    step.inputs["x2"] = source;
    const std::optional<TensorSpec> first = starter.specAt(source);
    if (!first || first->rank() == 0) return;
    for (const Input& input : starter.experiment.inputs) {
        std::optional<TensorSpec> other = starter.specAt({input.name});
        if (input.name == source.name || !other || other->rank() == 0) continue;
        other->shape[0] = first->shape[0];
        if (other != first) continue;
        step.inputs["x2"] = {input.name};
        return;
    }
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "concat",
        .title = "Concatenate",
        .group = "Shape and indexing",
        .summary = "Joins tensors end to end along an axis.",
        .details =
            "The step has `count` inputs, named `x1`, `x2`, `x3` and so on. They are joined on the host.",
        .ports = {{"x1", "Any tensor with at least one axis."},
                  {"x2", "Of the same dtype, and the same shape but for that axis."}},
        .attributes = {integerAttribute("axis", "Axis", 0, {-maxRank, maxRank - 1},
                                        "The axis to join along. Negative counts from the end."),
                       integerAttribute("count", "Inputs", 2, {1, mostInputs},
                                        "How many tensors are joined.")},
        .frameworks = {{"tensorflow"}, {"tfjs"}, {"torch"}},
        .extendSignature = extendSignature,
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .why = {.explain = explainSource},
        .shrink = {.linkAxes = linkAxes},
        .script = {.expression = expression},
        .starter = {.stepName = "joined", .prepare = prepare},
    });
}

} // namespace loupe::ops::concat
