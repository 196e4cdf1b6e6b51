#pragma once

#include "engine/analysis/findings/findings.h"

// What `run` prints.
namespace loupe {

struct RunOutput {
    const Experiment& experiment;
    const RunResult& result;
    std::vector<Reference> printed;
    std::vector<DetailedFinding> findings;
    /// For each expectation, why it fails, or empty.
    Words verdicts;

    std::string json() const;
    std::string text() const;
};

} // namespace loupe
