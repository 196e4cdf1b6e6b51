#pragma once

#include <iosfwd>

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

    /// Both write values as they go, since the text of a large tensor is several times its size.
    void writeJson(std::ostream& out) const;
    void writeText(std::ostream& out) const;
};

} // namespace loupe
