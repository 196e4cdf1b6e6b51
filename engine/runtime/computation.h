#pragma once

#include "engine/graph/history.h"
#include "engine/runtime/backends.h"
#include "engine/runtime/run_result.h"

namespace loupe {

/// One step with its inputs in hand, ready for its op.
struct Computation {
    const RunRequest& request;
    const std::stop_token& stop;
    StepRun run;
    /// A gradient runs back through these.
    std::vector<StepRun> path;
    const TensorSpec& inferred;
    const std::set<std::string>& wantedOutputs;
    Surroundings around;

    struct Outcome {
        Tensors outputs;
        Report report;
        Launcher::Record record;
    };
    /// Runs it where it was placed, or on the host if the device fails. Throws Error and Cancelled.
    Outcome runOn(const Placement& placement) const;

private:
    Outcome attemptOn(const Placement& placement) const;
};

} // namespace loupe
