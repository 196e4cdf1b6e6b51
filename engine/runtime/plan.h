#pragma once

#include <set>

#include "engine/runtime/run_request.h"

namespace loupe {

/// One input or step that a run needs.
struct PlannedNode {
    /// Exactly one of the two is set.
    const Input* input = nullptr;
    const Step* step = nullptr;
    /// A gradient runs back through these steps.
    std::vector<const Step*> path;
    /// It needs the tensors of the nodes at these places in the plan, each listed once.
    std::vector<std::size_t> sources;
    /// The request or a later node reads these outputs.
    std::set<std::string> outputs;
    /// These are the main one, and those that a later node reads.
    std::set<std::string> workingOutputs;
    /// The request asks for one of its outputs, so its tensors are held to the end.
    bool wanted = false;
    /// Its tensors can be freed once the node at this place has run.
    std::size_t lastReader = 0;

    const std::string& name() const { return step ? step->name : input->name; }
};

/// What a request needs, in the order to run it.
struct Plan {
    explicit Plan(const RunRequest& request);

    std::vector<PlannedNode> nodes;
    std::map<std::string, std::size_t, std::less<>> places;
};

} // namespace loupe
