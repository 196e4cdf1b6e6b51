#pragma once

#include "engine/analysis/findings/findings.h"
#include "engine/io/literal.h"

// These make the text and the JSON that `run` prints.
namespace loupe {

struct RunOutput {
    const Experiment& experiment;
    const RunResult& result;
    std::vector<Reference> printed;
    std::vector<DetailedFinding> findings;
    /// Each says why its expectation fails, and is empty if it holds.
    Words verdicts;

    void writeJson(const TextSink& write) const;
    void writeText(const TextSink& write) const;
};

} // namespace loupe
