#include <algorithm>
#include <set>
#include <utility>

#include "engine/export/scripts/dialect.h"
#include "engine/graph/history.h"
#include "engine/op_api/tensor_math.h"
#include "engine/ops/gradient/hooks.h"
#include "engine/ops/gradient/seed_region.h"

namespace loupe::ops::gradient {
namespace {

using namespace scripts;

/// The steps that carry a gradient are repeated. Whatever else they read goes in as data.
class Chain {
public:
    Chain(Writer& writer, Dialect& dialect, const Reference& wrt, const Value& start)
        : writer_(writer), dialect_(dialect), values_{{canonical(writer.experiment, wrt), start}} {
        carried_.insert(values_.begin()->first);
    }

    void add(const Step& step) {
        const auto isCarried = [&](const auto& port) {
            return carries(port.second) &&
                   signatureOf(step).findPort(port.first)->role != PortRole::Condition;
        };
        if (!opOf(step).gradient || !std::ranges::any_of(step.inputs, isCarried)) return;
        Operands operands;
        for (const auto& [port, source] : step.inputs) operands[port] = valueOf(source);
        const DType dtype = writer_.result.reports.at(step.name).spec.dtype;
        const bool converts = hasRole(&step, OpRole::Converts);
        if (writer_.isJavaScript() && converts && !isFloat(dtype))
            writer_.note("TF.js lets a gradient through a cast to an integer, as straight_through does.");
        std::vector<Reference> outputs{{step.name}};
        // The run has an extra output only if the path reads it.
        for (const ExtraOutput& extra : signatureOf(step).extraOutputs) {
            if (extra.differentiable && writer_.result.find({step.name, extra.name}))
                outputs.push_back({step.name, extra.name});
        }
        for (const Reference& output : outputs) {
            const Value value =
                dialect_.apply(step, operands, converts ? dtype : floatDTypeOf(dtype), output.output);
            values_[output] = dialect_.keep("t_" + output.text(), value);
            carried_.insert(output);
        }
    }

    bool carries(const Reference& reference) const {
        return carried_.contains(canonical(writer_.experiment, reference));
    }

    Value valueOf(const Reference& given) {
        const Reference reference = canonical(writer_.experiment, given);
        if (!values_.contains(reference))
            values_[reference] =
                dialect_.load("t_" + given.text(), requireTensor(writer_.experiment, writer_.result, given));
        return values_[reference];
    }

private:
    Writer& writer_;
    Dialect& dialect_;
    std::map<Reference, Value> values_;
    std::set<Reference> carried_;
};

/// Returns an expression for the gradient that arrives at the result, or nothing if that is all ones.
std::string seedOf(Writer& writer, Dialect& dialect, const Step& step, const TensorSpec& end) {
    const auto region = seedMask(opOf(step).resolve(step.attrs, step.like), end.shape);
    if (!region && !step.inputs.contains("seed")) return {};
    const Value seed = dialect.cast(
        dialect.load("seed", step.inputs.contains("seed") ? writer.atPort(step, "seed") : constant(1)),
        end.dtype);
    return region ? dialect.masked(dialect.load("region", *region), seed).text : seed.text;
}

void writeGradient(Writer& writer, const Step& step) {
    Dialect dialect(writer);
    dialect.differentiates = true;
    const Reference& wrt = step.inputs.at("wrt");
    const Reference& of = step.inputs.at("of");
    const DType own = writer.atPort(step, "wrt").dtype();
    if (!isReal(own)) fail("a script cannot repeat a gradient by {}", nameOf(own));
    if (!isFloat(own))
        writer.note(fmt::format("{} has no gradient by {}, so the script works in float32.", writer.title(),
                                nameOf(own)));
    writer.approximate = true;

    const Value start =
        dialect.keep("wrt", dialect.cast(dialect.load("x", writer.atPort(step, "wrt")), floatDTypeOf(own)));
    writer.add(writer.isJavaScript() ? "\nfunction forward(wrt) {" : "\n\ndef forward(wrt):");
    writer.indent = writer.isJavaScript() ? "  " : "    ";
    Chain chain(writer, dialect, wrt, start);
    for (const Step* passed : stepsBetween(writer.experiment, wrt, of)) chain.add(*passed);
    if (!chain.carries(of))
        fail("no gradient can pass from {} to {}, so there is nothing to repeat", of.text(), wrt.text());
    const Value last = chain.valueOf(of);
    const Value end = dialect.cast(last, floatDTypeOf(last.spec.dtype));
    writer.add("return " + end.text + (writer.isJavaScript() ? ";" : ""));
    writer.indent.clear();
    writer.add(writer.isJavaScript() ? "}\n" : "\n");

    const std::string seed = seedOf(writer, dialect, step, end.spec);
    const std::string shape = listText(end.spec.shape);
    std::string gradient;
    if (writer.isJavaScript()) {
        gradient = fmt::format("tf.grad(forward)(wrt{})",
                               seed.empty() ? "" : fmt::format(", tf.broadcastTo({}, {})", seed, shape));
    } else if (writer.is("torch")) {
        writer.add(fmt::format("y = forward(wrt.requires_grad_())\nif y.requires_grad:\n    y.backward({})",
                               seed.empty() ? "torch.ones_like(y)" : seed + ".expand_as(y)"));
        gradient = "(torch.zeros_like(wrt) if wrt.grad is None else wrt.grad)";
    } else {
        writer.add("with tf.GradientTape() as tape:\n    tape.watch(wrt)\n    y = forward(wrt)");
        gradient = fmt::format("tape.gradient(y, wrt, {}unconnected_gradients=\"zero\")",
                               seed.empty() ? "" : fmt::format("tf.broadcast_to({}, {}), ", seed, shape));
    }
    dialect.deliver({gradient, start.spec});
}

/// Returns the first framework that a step on the path is like and that can repeat the whole path.
std::string frameworkOfPath(const Experiment& experiment, const Step& step) {
    if (!step.inputs.contains("of") || !step.inputs.contains("wrt")) return "torch";
    const std::vector<const Step*> path =
        stepsBetween(experiment, step.inputs.at("wrt"), step.inputs.at("of"));
    const bool torchLacksIt =
        std::ranges::any_of(path, [](const Step* passed) { return opOf(*passed).script.torchLacksIt; });
    for (const Step* passed : path) {
        std::string family = frameworkFamily(passed->like);
        if (hasDialect(family) && !(torchLacksIt && family == "torch")) return family;
    }
    return torchLacksIt ? "tensorflow" : "torch";
}

} // namespace

ScriptHooks scriptHooks() {
    return {.write = writeGradient, .defaultFramework = frameworkOfPath};
}

} // namespace loupe::ops::gradient
