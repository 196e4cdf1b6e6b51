#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/model/graph/tracer.h"

namespace loupe {

using TracedList = std::vector<Traced>;

/// A row of the op table works through this. It has one node, and adds the steps that compute it. Its
/// functions throw Error for a form of the op that steps cannot express.
class NodeTranslation {
public:
    NodeTranslation(Tracer& tracer, const ModelGraph& model, const GraphNode& node,
                    std::vector<std::optional<Traced>> inputs);

    bool isOnnx() const { return model.opset > 0; }
    bool has(std::size_t input) const { return input < inputs_.size() && inputs_[input]; }
    const Traced& operator[](std::size_t input) const;
    std::size_t size() const { return inputs_.size(); }

    double number(std::string_view attribute, double otherwise) const;
    Index integer(std::string_view attribute, Index otherwise) const;
    std::string word(std::string_view attribute, std::string otherwise) const;
    /// It is empty if the attribute is left out.
    std::vector<double> list(std::string_view attribute) const;
    /// Newer opsets moved many attributes to inputs. This returns whichever is there.
    std::optional<Traced> parameter(std::string_view attribute, std::size_t input) const;

    Traced add(const std::string& op, const TracedPorts& inputs, const Settings& attrs = {});
    TracedList add(const std::string& op, const TracedPorts& inputs, const Settings& attrs,
                   const Words& outputs);
    /// Adds a step whose wirable attributes are given as values. Those that are constant are written out.
    TracedList addWired(const std::string& op, TracedPorts inputs, const TracedPorts& wirables,
                        Settings attrs = {}, const Words& outputs = {""});
    Traced combine(const std::string& op, const Traced& x, const Traced& y) {
        return add(op, {{"x", x}, {"y", y}});
    }
    Traced cast(const Traced& x, DType to);
    /// Returns the indices in the dtype that the framework gives them.
    Traced asIndices(const Traced& indices) { return cast(indices, isOnnx() ? DType::Int64 : DType::Int32); }
    Traced shapeOf(const Traced& x);
    Traced concat(const TracedList& parts, Index axis);

    const ModelGraph& model;
    const GraphNode& node;
    /// A translation puts here what later nodes should read in place of one of the model's inputs.
    std::map<std::string, Traced> substitutes;

private:
    Tracer& tracer_;
    std::vector<std::optional<Traced>> inputs_;
    std::string stem_;
};

/// Returns the elements of a constant. Throws Error for a value that is computed.
std::vector<double> constantNumbers(const Traced& value);
Index constantInteger(const Traced& value);
Traced integerList(const std::vector<double>& numbers);

/// This is one of our ops, or a few steps, with the names that graphs have for it.
struct OpRow {
    Words onnx;
    Words tensorflow;
    /// It is handed to `translate`, which rows may share.
    std::string op;
    TracedList (*translate)(NodeTranslation&, const std::string& op);
};

/// Returns null if the table does not cover the node's op.
const OpRow* rowFor(const ModelGraph& model, const GraphNode& node);

// The table is in three files.
std::vector<OpRow> arithmeticRows();
std::vector<OpRow> shapeRows();
std::vector<OpRow> selectionRows();

} // namespace loupe
