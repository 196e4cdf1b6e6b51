#include "engine/model/graph/graph_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/model/graph/graph_split.h"
#include "engine/model/graph/node_translation.h"
#include "engine/runtime/network_step.h"

namespace loupe {
namespace {

struct RefusedNode {
    const GraphNode* node;
    std::string why;
};

std::string described(const GraphNode& node) {
    return fmt::format("{} (\"{}\")", node.op,
                       node.name.empty() && !node.outputs.empty() ? node.outputs.front() : node.name);
}

/// This holds the values of a graph's tensors, as its nodes become steps.
class Importer {
public:
    Importer(Tracer& tracer, const ModelGraph& model, std::map<std::string, Traced> given)
        : tracer_(tracer), model_(model), values_(std::move(given)) {}

    /// Throws RefusedNode.
    void addSteps(const std::vector<const GraphNode*>& nodes) {
        for (const GraphNode* node : nodes) {
            try {
                translate(*node);
            } catch (const Error& error) {
                throw RefusedNode{node, error.what()};
            }
        }
    }

    void addNetwork(const GraphSplit& split, const Settings& attrs) {
        std::vector<std::pair<std::string, Reference>> inputs;
        bool hasFixedShape = split.networkKeepsShapes;
        for (const std::string& tensor : split.networkInputs) {
            const Traced value = valueOf(tensor);
            inputs.emplace_back(tensor, tracer_.place(value, plainName(tensor)));
            hasFixedShape &= value.hasFixedShape;
        }
        tracer_.experiment.steps.push_back(
            networkStep("network", {Tracer::modelName}, inputs, split.networkOutputs, attrs));
        std::vector<Reference> references;
        for (const std::string& output : plainNames(split.networkOutputs))
            references.push_back({"network", output});
        const TracedList outputs = tracer_.fetch(references);
        for (std::size_t i = 0; i < outputs.size(); ++i)
            (values_[split.networkOutputs[i]] = outputs[i]).hasFixedShape = hasFixedShape;
    }

    Traced valueOf(const std::string& tensor) const {
        if (values_.contains(tensor)) return values_.at(tensor);
        const auto constant = model_.constants.find(tensor);
        if (constant == model_.constants.end()) fail("steps do not give the tensor \"{}\"", tensor);
        return {.tensor = constant->second(), .storedAs = tensor};
    }

private:
    void translate(const GraphNode& node) {
        std::vector<std::optional<Traced>> inputs;
        for (const std::string& tensor : node.inputs)
            inputs.push_back(tensor.empty() ? std::nullopt : std::optional(valueOf(tensor)));
        NodeTranslation translation(tracer_, model_, node, std::move(inputs));
        const OpRow* row = rowFor(model_, node);
        if (!row && !(node.bodies.contains("then_branch") && node.bodies.contains("else_branch")))
            fail("it holds a {}", node.op);
        const TracedList results = row ? row->translate(translation, row->op) : translateIf(translation);
        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
            if (node.outputs[i].empty()) continue;
            if (i >= results.size()) fail("steps do not give its output {}", i);
            // A cut may feed one output of a node that has several.
            values_.try_emplace(node.outputs[i], results[i]);
        }
        for (const auto& [tensor, value] : translation.substitutes) values_[tensor] = value;
    }

    TracedList translateBody(const Graph& body) const {
        Importer inner = *this;
        for (const auto& [name, value] : body.constants) inner.values_[name] = tracedConstant(value());
        for (const GraphNode& node : body.nodes) inner.translate(node);
        TracedList results;
        for (const std::string& output : body.outputs) results.push_back(inner.valueOf(output));
        return results;
    }

    /// The branch not taken is kept too where one of them is constant, as the answer for no boxes is.
    TracedList translateIf(NodeTranslation& node) const {
        const Traced& condition = node[0];
        if (condition.tensor.size() != 1) fail("its condition is not one value");
        const std::string taken = condition.tensor.number(0) != 0 ? "then" : "else",
                          other = taken == "then" ? "else" : "then";
        TracedList results = translateBody(*node.node.bodies.at(taken + "_branch")), others;
        if (condition.isConstant()) return results;
        try {
            others = translateBody(*node.node.bodies.at(other + "_branch"));
        } catch (const Error&) {
            // The step says so if that branch is ever taken.
            if (std::ranges::all_of(results, &Traced::isConstant)) throw;
        }
        for (std::size_t i = 0; i < results.size(); ++i) {
            TracedPorts ports{{"condition", condition}, {taken, results[i]}};
            if (i < others.size() && (results[i].isConstant() || others[i].isConstant()) &&
                others[i].rank() == results[i].rank())
                ports[other] = others[i];
            results[i] = node.add("branch", ports);
        }
        return results;
    }

    Tracer& tracer_;
    const ModelGraph& model_;
    std::map<std::string, Traced> values_;
};

[[noreturn]] void refuseWithoutRuntime(const GraphSplit& split, const Words& notes) {
    Words flags;
    for (const std::string& tensor : split.networkOutputs | std::views::take(8))
        flags.push_back(fmt::format("--input {}=FILE", tensor));
    fail(
        "{}, and no runtime here takes a TF.js graph. Cut the graph after that part with {}{}, or convert "
        "the model to ONNX",
        notes.empty() ? "we have no step for " + described(*split.firstUncovered) : notes.front(),
        fmt::join(flags, " "), split.networkOutputs.size() > flags.size() ? " and so on" : "");
}

} // namespace

ImportedGraph importGraph(Tracer& tracer, const ModelGraph& model, const std::map<std::string, Traced>& given,
                          const Settings& networkAttrs) {
    const auto names = given | std::views::keys;
    const Tracer start = tracer;
    std::set<const GraphNode*> refused;
    ImportedGraph imported;
    while (true) {
        tracer = start;
        tracer.framework = model.framework;
        const GraphSplit split(model, {names.begin(), names.end()}, refused);
        if (split.firstUncovered && !model.serialise) refuseWithoutRuntime(split, imported.notes);
        Importer importer(tracer, model, given);
        try {
            importer.addSteps(split.before);
            if (split.firstUncovered) importer.addNetwork(split, networkAttrs);
            importer.addSteps(split.after);
        } catch (const RefusedNode& refusal) {
            const std::string note =
                fmt::format("steps cannot follow {}: {}", described(*refusal.node), refusal.why);
            if (!refused.insert(refusal.node).second) throw Error(note);
            imported.notes.push_back(note);
            continue;
        }
        for (const std::string& output : model.outputs) imported.outputs.push_back(importer.valueOf(output));
        tracer.framework.clear();
        return imported;
    }
}

} // namespace loupe
