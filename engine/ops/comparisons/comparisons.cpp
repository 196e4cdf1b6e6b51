#include "engine/edit/starters.h"
#include "engine/io/literal.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/gate.h"

namespace loupe::ops::comparisons {
namespace {

using enum Binary;

Tensor truthOf(Call& call, const std::string& port) {
    return castTo(call, call.input(port), DType::Bool);
}

/// Logic is started on a mask, and its other operand is true.
StarterHooks logicStarter() {
    return {.prepare = [](Starter& starter, Step& step,
                          const Reference& source) { step.inputs["x"] = starter.maskOf(source); },
            .literal =
                [](const std::optional<TensorSpec>&) {
                    return Source{.literal = Tensor::scalar(DType::Bool, 1)};
                }};
}

/// The op has the name that TensorFlow gives it.
Op predicate(const Counterpart& counterpart, std::string title, std::string summary,
             std::function<Tensor(Call&)> compute) {
    return {
        .name = counterpart.tensorflow,
        .title = std::move(title),
        .group = "Comparison and logic",
        .summary = std::move(summary),
        .ports = {{"x", "Bool, an integer or a float."}, {"y", "The same; the two broadcast."}},
        .infer = [](const Attributes&, const InputSpecs& inputs) -> TensorSpec {
            Words ports;
            for (const auto& [port, spec] : inputs) {
                realInput(inputs, port);
                ports.push_back(port);
            }
            return {DType::Bool, broadcastPorts(inputs, ports)};
        },
        .run = [compute = std::move(compute)](Call& call) { call.set(compute(call)); },
        .elementwise = true,
        .script = {.counterpart = counterpart},
        .starter = counterpart.compares ? StarterHooks{} : logicStarter(),
    };
}

/// A float above a typed fraction is most likely a score above its threshold.
std::vector<Gate> gatesOf(const Experiment& experiment, const Step& step) {
    const Input* bound = step.inputs.contains("y") ? experiment.findInput(step.inputs.at("y").name) : nullptr;
    if (!bound || !bound->source.literal || bound->source.literal->size() != 1 ||
        !isFloat(bound->source.literal->dtype()))
        return {};
    const std::optional<double> typed = numberIn(parseSetting(elementText(*bound->source.literal, 0)));
    if (!typed || *typed >= 1) return {};
    return {{Gate::Kind::Score, bound->name + ".value", "threshold", *typed}};
}

auto comparing(Binary function, const char* left, const char* right) {
    return [=](Call& call) { return combine(call, function, call.input(left), call.input(right)); };
}

auto joining(Binary function) {
    return [=](Call& call) { return combine(call, function, truthOf(call, "x"), truthOf(call, "y")); };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back(
        predicate({"greater", "gt", "greater", true}, "Greater", "x > y.", comparing(Greater, "x", "y")));
    ops.back().gates.list = gatesOf;
    ops.push_back(predicate({"greater_equal", "ge", "greaterEqual", true}, "Greater or equal", "x ≥ y.",
                            comparing(GreaterEqual, "x", "y")));
    ops.back().gates.list = gatesOf;
    ops.push_back(predicate({"less", "lt", "less", true}, "Less", "x < y.", comparing(Greater, "y", "x")));
    ops.push_back(predicate({"less_equal", "le", "lessEqual", true}, "Less or equal", "x ≤ y.",
                            comparing(GreaterEqual, "y", "x")));
    ops.push_back(predicate({"equal", "eq", "equal", true}, "Equal", "x = y. NaN equals nothing.",
                            comparing(Equal, "x", "y")));
    ops.push_back(predicate({"not_equal", "ne", "notEqual", true}, "Not equal",
                            "x ≠ y. Of bools, it is exclusive or.", [](Call& call) {
                                return combine(call, Equal, comparing(Equal, "x", "y")(call),
                                               Tensor::zeros(DType::Bool, {}));
                            }));
    ops.push_back(predicate({"logical_and", "logical_and", "logicalAnd"}, "And",
                            "True where neither x nor y is zero.", joining(Minimum)));
    ops.push_back(predicate({"logical_or", "logical_or", "logicalOr"}, "Or", "True where x or y is not zero.",
                            joining(Maximum)));
    ops.push_back(predicate(
        {"logical_not", "logical_not", "logicalNot"}, "Not", "True where x is zero.",
        [](Call& call) { return combine(call, Equal, truthOf(call, "x"), Tensor::zeros(DType::Bool, {})); }));
    ops.back().ports.pop_back();
}

} // namespace loupe::ops::comparisons
