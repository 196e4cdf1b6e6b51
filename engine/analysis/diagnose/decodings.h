#pragma once

#include "engine/analysis/diagnose/suspects.h"

// These list the other ways to get from a model's outputs to its candidates. What lies inside the model's own
// graph is the same in every program, and is left alone.
namespace loupe {

/// This is the end of a detector's pipeline.
struct DetectorSteps {
    /// `listing` is the last step of the experiment.
    explicit DetectorSteps(const Experiment& experiment);

    const Experiment& experiment;
    const Step& listing;
    /// It holds the steps that follow the model's outputs.
    std::vector<const Step*> outside;
    /// It takes all candidates and has the score threshold: an NMS outside the model, or else `listing`.
    const Step* gate;
};

/// Each list of suspects is one way to do it, and the first is the present one. `ours` has every step's
/// report.
std::vector<Suspects> scoreDecodings(const DetectorSteps& steps, const RunResult& ours);
std::vector<Suspects> boxDecodings(const DetectorSteps& steps, const RunResult& ours);

/// Returns whether the step could be left out, since its result has the shape of what it reads.
bool canBeLeftOut(const Step& step, const RunResult& ours);

} // namespace loupe
