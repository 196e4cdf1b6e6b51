#pragma once

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"

// Shrinking finds the least input that still shows a disagreement.
namespace loupe {

struct ShrinkRequest {
    Experiment experiment;
    RunSettings settings;
    Reference reference;
    /// This cannot be a file, since a file cannot be run on a smaller input.
    CompareTarget against;
    Tolerance tolerance;
};

struct Shrunk {
    /// This has what leads to the reference, under the same names, with every input written out.
    Experiment experiment;

    struct Cut {
        std::string input;
        Shape before, after;
        /// This has the original indices that remain on each axis, and none for an axis that is whole.
        std::vector<std::vector<Index>> kept;
    };
    /// There is one for each input that became smaller.
    std::vector<Cut> cuts;
    /// This says how the two sides differ on the shrunk input.
    std::string summary;
    Index trials = 0;

    /// Returns a sentence such as "raw went from 25,000×5 to 2×5, keeping 3 and 7 on axis 0."
    std::string headline() const;
};

///  Throws Error if the two sides agree, and Cancelled.
Shrunk shrink(const Executor& executor, const ShrinkRequest& request, const JobControl& control = {});

std::string shrunkJson(const Shrunk& shrunk, const std::filesystem::path& savedAs);

} // namespace loupe
