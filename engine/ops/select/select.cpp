#include "engine/analysis/shrink/axis_links.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/select/hooks.h"

namespace loupe::ops::select {
namespace {

/// Under `broadcast: rows`, a rank-1 condition is stood on end.
Shape conditionShape(const Attributes& attrs, const InputSpecs& inputs) {
    Shape shape = inputs.at("condition").shape;
    if (!attrs.is("broadcast", "rows") || shape.size() != 1) return shape;
    const Shape branches = broadcastPorts(inputs, {"x", "y"});
    if (branches.empty()) return shape;
    if (shape[0] != branches[0]) {
        fail("with broadcast: rows, condition must have an entry for each of the {}, got {}",
             counted(branches[0], "row"), shape[0]);
    }
    shape.resize(branches.size(), 1);
    return shape;
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& given) {
    const TensorSpec& x = given.at("x");
    const TensorSpec& y = given.at("y");
    if (given.at("condition").dtype == DType::String) fail("condition must be numeric, got string");
    const bool scalarAdapts = (x.shape.empty() || y.shape.empty()) && isReal(x.dtype) && isReal(y.dtype);
    if (x.dtype != y.dtype && !scalarAdapts)
        fail("x and y must have one dtype, got {} and {}; cast one of them", nameOf(x.dtype),
             nameOf(y.dtype));

    InputSpecs inputs = given;
    inputs["condition"].shape = conditionShape(attrs, given);
    return {commonDType(x, y), broadcastPorts(inputs, {"condition", "x", "y"})};
}

Tensor conditionOf(const Invocation& call) {
    return castTo(call, call.input("condition"), DType::Bool)
        .reshaped(conditionShape(call.attrs, call.specs()));
}

void run(Call& call) {
    const auto branch = [&](const std::string& port) {
        return castTo(call, call.input(port), call.result.dtype);
    };
    const Tensor condition = conditionOf(call);
    call.set(choose(call, condition, branch("x"), branch("y")));
    if (call.wants("branch")) call.set("branch", broadcastTo(call, condition, call.result.shape));
}

std::optional<Tensor> gradient(Backward& back) {
    if (back.port == "condition") return std::nullopt;
    const Tensor zero = Tensor::zeros(back.incoming.dtype(), {});
    const bool forX = back.port == "x";
    return choose(back, conditionOf(back), forX ? back.incoming : zero, forX ? zero : back.incoming);
}

void linkAxes(AxisLinks& links, const Step& step) {
    const auto picksRows = [](const Step& each) { return attributesOf(each).is("broadcast", "rows"); };
    const Reference& condition = step.inputs.at("condition");
    links.linkInputs(step);
    if ((picksRows(step) || picksRows(*links.there.findStep(step.name))) && !rearranges(step.attrs) &&
        links.rankOf(condition) == 1 && links.rankOf({step.name}) > 0)
        links.joinIfEqual({condition, 0}, {{step.name}, 0});
    links.linkExtraOutputs(step);
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    scripts::Value condition = dialect.cast(call.operand("condition"), DType::Bool);
    if (Shape shape = condition.spec.shape;
        dialect.writer.rulesFor(call.step, {"broadcast"}).is("broadcast", "rows") && shape.size() == 1) {
        shape.resize(call.result.rank(), 1);
        condition = dialect.reshape(condition, shape);
    }
    return dialect.call("where", {condition.text, dialect.cast(call.operand("x"), call.result.dtype).text,
                                  dialect.cast(call.operand("y"), call.result.dtype).text});
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "select",
        .title = "Select",
        .group = "Main",
        .summary = "x where the condition holds, and y elsewhere.",
        .details = "It copies bits and does no arithmetic. The branches have one dtype, unless one is a "
                   "scalar. The gradient goes "
                   "to the branch taken and is 0 for the other, summed over broadcast axes.",
        .ports = {{"condition", "Any numeric dtype; true unless zero.", PortRole::Condition},
                  {"x", "Taken where it is true."},
                  {"y", "Taken where it is false."}},
        .attributes = {choiceAttribute(
            "broadcast", "Broadcast", "numpy", {{"numpy", "As NumPy"}, {"rows", "Rank 1 picks rows"}},
            "With rows, a rank-1 condition picks along the first axis, as in TensorFlow 1.")},
        .extraOutputs = {{"branch", "bool, in the result's shape: true where x was taken."}},
        .frameworks = {{"tensorflow"}, {"tfjs"}, {"torch"}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .elementwise = true,
        .why = whyHooks(),
        .findings = findingHooks(),
        .diagnose = {.clauses = {{"broadcast=rows", "lets a rank-1 condition pick rows"},
                                 {"broadcast=numpy", "broadcasts a rank-1 condition along the last axis"}}},
        .shrink = {.linkAxes = linkAxes},
        .script = {.expression = expression},
        .starter = starterHooks(),
    });
    addRearrangement(ops.back());
}

} // namespace loupe::ops::select
