#include "kernels/where.h"

#include "engine/analysis/explain/why_context.h"
#include "engine/edit/starters.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::where {
namespace {

TensorSpec infer(const Attributes&, const InputSpecs& inputs) {
    const TensorSpec& condition = inputs.at("condition");
    if (condition.dtype == DType::String) fail("condition must be numeric, got string");
    return {DType::Int64, {unknownExtent, condition.rank()}};
}

void run(Call& call) {
    const Tensor mask = castTo(call, call.input("condition"), DType::Bool);
    const WhereResult found = call.launcher.launch(whereKernel, WhereParams{mask.shape()}, mask);
    call.set({DType::Int64, {found.count, mask.rank()}, found.indices});
}

void explainRow(WhyContext& context) {
    const Tensor indices = context.output();
    const auto row =
        indices.values<Index>().subspan(context.at()[0] * indices.shape()[1], indices.shape()[1]);
    const Link& condition = context.answer.links.emplace_back(
        context.linkInput("condition", "condition", {row.begin(), row.end()}));
    context.say("Row {} is the place of {}, which is {}.", context.at()[0], condition.element.text(),
                condition.value);
    context.say("Of the {} that are not zero, it is preceded by {}.", counted(indices.shape()[0], "element"),
                grouped(context.at()[0]));
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const scripts::Value& condition = call.operand("condition");
    if (dialect.writer.isJavaScript())
        return "await " + dialect.call("whereAsync", {dialect.cast(condition, DType::Bool).text});
    return dialect.call(dialect.pick("where", "nonzero", ""), {condition.text});
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    step.inputs["condition"] = starter.maskOf(source);
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "where",
        .title = "Where",
        .group = "Main",
        .summary = "The indices of the elements that are not zero.",
        .details = "The result is int64 [count, rank], in row-major order. NaN counts; −0 does not.",
        .ports = {{"condition", "Any numeric dtype.", PortRole::Condition}},
        .frameworks = {{"tensorflow"}, {"tfjs"}, {"torch"}},
        .infer = infer,
        .run = run,
        .role = OpRole::ListsIndices,
        .why = {.explain = explainRow},
        // The axes of the result follow the values, and no axis of the condition.
        .shrink = {.linkAxes = [](AxisLinks&, const Step&) {}},
        .script = {.expression = expression},
        .starter = {.stepName = "found", .prepare = prepare},
    });
}

} // namespace loupe::ops::where
