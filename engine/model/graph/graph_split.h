#pragma once

#include <set>

#include "engine/io/models/model_graph.h"

namespace loupe {

/// This says which nodes of a model become steps, and which part a runtime must run between them.
struct GraphSplit {
    /// `given` are the tensors that are fed. `refused` nodes go to the runtime although the table has their
    /// op.
    GraphSplit(const ModelGraph& model, const Words& given, const std::set<const GraphNode*>& refused);

    std::vector<const GraphNode*> before;
    std::vector<const GraphNode*> after;
    /// Both are empty if steps cover the whole graph.
    Words networkInputs;
    Words networkOutputs;
    /// This is the first node that steps cannot compute, if any.
    const GraphNode* firstUncovered = nullptr;
    /// The data decides no shape inside the network.
    bool networkKeepsShapes = true;
};

} // namespace loupe
