#include "engine/model/graph/graph_split.h"

#include <algorithm>

#include "engine/model/graph/node_translation.h"

namespace loupe {
namespace {

using TensorSet = std::set<std::string>;

bool anyIn(const Words& tensors, const TensorSet& set) {
    return std::ranges::any_of(tensors, [&](const std::string& tensor) { return set.contains(tensor); });
}

bool allIn(const Words& tensors, const TensorSet& set) {
    return std::ranges::all_of(tensors, [&](const std::string& tensor) { return set.contains(tensor); });
}

void addOnce(Words& list, const Words& tensors, const TensorSet& among) {
    for (const std::string& tensor : tensors) {
        if (among.contains(tensor) && std::ranges::count(list, tensor) == 0) list.push_back(tensor);
    }
}

} // namespace

GraphSplit::GraphSplit(const ModelGraph& model, const Words& given,
                       const std::set<const GraphNode*>& refused) {
    static const TensorSet shapeReaders{"Shape", "Size", "If"},
        shapeMakers{"NonZero", "NonMaxSuppression", "Loop", "If", "Compress", "Unique"};
    const std::vector<GraphNode>& nodes = model.nodes;
    const std::vector<bool> needed = model.nodesBehind(model.outputs, given);
    const auto isCovered = [&](const GraphNode& node) {
        return !refused.contains(&node) && (rowFor(model, node) || node.bodies.contains("then_branch"));
    };

    // The front is what steps can compute from the inputs alone. Shapes stay with the network, which folds
    // them.
    TensorSet constants, early(given.begin(), given.end());
    for (const auto& [name, value] : model.constants) {
        if (!early.contains(name)) constants.insert(name);
    }
    TensorSet known = early;
    known.insert(constants.begin(), constants.end());
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        const GraphNode& node = nodes[place];
        if (!needed[place] || !isCovered(node) || shapeReaders.contains(node.op) ||
            !allIn(node.reads(), known))
            continue;
        (allIn(node.reads(), constants) ? constants : early).insert(node.outputs.begin(), node.outputs.end());
        known.insert(node.outputs.begin(), node.outputs.end());
    }

    // A node is inside if it is not covered, or if something inside reads it.
    TensorSet readInside, madeInside;
    for (std::size_t place = nodes.size(); place-- > 0;) {
        const GraphNode& node = nodes[place];
        if (!needed[place] || anyIn(node.outputs, known) ||
            (isCovered(node) && !anyIn(node.outputs, readInside)))
            continue;
        if (!isCovered(node)) firstUncovered = &node;
        networkKeepsShapes &= !shapeMakers.contains(node.op);
        for (const std::string& tensor : node.reads()) readInside.insert(tensor);
        madeInside.insert(node.outputs.begin(), node.outputs.end());
    }
    madeInside.erase("");
    for (const std::string& tensor : given) madeInside.erase(tensor);

    addOnce(networkOutputs, model.outputs, madeInside);
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        if (!needed[place]) continue;
        if (anyIn(nodes[place].outputs, madeInside)) {
            addOnce(networkInputs, nodes[place].reads(), early);
        } else {
            addOnce(networkOutputs, nodes[place].reads(), madeInside);
        }
    }

    Words available = given;
    available.insert(available.end(), networkOutputs.begin(), networkOutputs.end());
    const std::vector<bool> feedsNetwork = model.nodesBehind(networkInputs, given),
                            feedsOutputs = model.nodesBehind(model.outputs, available);
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        if (feedsNetwork[place] || feedsOutputs[place])
            (feedsNetwork[place] ? before : after).push_back(&nodes[place]);
    }
}

} // namespace loupe
