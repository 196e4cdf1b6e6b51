#pragma once

#include "engine/analysis/findings/findings.h"

// These make the text and the JSON that `run` prints.
namespace loupe {

struct RunOutput {
    const Experiment& experiment;
    const RunResult& result;
    std::vector<Reference> printed;
    std::vector<DetailedFinding> findings;
    /// Each says why its expectation fails, and is empty if it holds.
    Words verdicts;

    std::string json() const;
    std::string text() const;
};

} // namespace loupe
