#pragma once

#include <functional>

#include "engine/evaluation/image_output.h"
#include "engine/op_api/gate.h"
#include "engine/runtime/executor.h"

namespace loupe::evaluation {

/// Returns the gates that act on what the network gave.
std::vector<Gate> gatesBehindNetwork(const Experiment& experiment);

/// Returns the step that keeps boxes of [N,4] and feeds them straight to `result`, or null.
const Step* keeperFeeding(const Experiment& experiment, const Step& result);

/// Runs an experiment on one image, and reads its detections and what became of its other candidates.
struct DetectorRun {
    const Executor& executor;
    const Experiment& experiment;
    const RunSettings& settings;
    Reference result;
    const Truth& truth;
    std::size_t image = 0;
    std::stop_token stop;
    bool tracesCandidates = true;
    /// It gives the photo's size, and is called only if that is needed and nothing else does.
    std::function<std::optional<ImageSize>()> measurePhoto;
    std::vector<Reference> alsoWanted;

    struct Outcome {
        ImageOutput output;
        ClassNames names;
        bool hasClasses = false;
        /// For a step that keeps boxes, this has each detection's flat index in its scores.
        std::vector<Index> places;
        RunResult run;
    };
    /// Throws Error and Cancelled.
    Outcome operator()() const;
};

} // namespace loupe::evaluation
