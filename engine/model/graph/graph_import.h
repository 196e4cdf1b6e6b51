#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/model/graph/tracer.h"

namespace loupe {

struct ImportedGraph {
    /// There is one for each of the model's outputs, in its order.
    std::vector<Traced> outputs;
    /// Each says why a node that the table knows was left to the runtime.
    Words notes;
};

/// Adds steps for the two ends of the graph, and a step `network` with these attributes for the rest.
/// `given` holds the tensors that are fed. Throws Error and Cancelled.
ImportedGraph importGraph(Tracer& tracer, const ModelGraph& model, const std::map<std::string, Traced>& given,
                          const Settings& networkAttrs);

} // namespace loupe
