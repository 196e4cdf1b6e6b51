#pragma once

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/difference.h"

// The least input that still shows a disagreement.
namespace loupe {

struct ShrinkRequest {
    Experiment experiment;
    RunSettings settings;
    Reference reference;
    /// Anything but a file, which cannot be run on a smaller input.
    CompareTarget against;
    Tolerance tolerance;
};

struct Shrunk {
    /// What leads to the reference, under the same names, with every input written out.
    Experiment experiment;

    struct Cut {
        std::string input;
        Shape before, after;
        /// For each axis, the original indices that remain; empty if it is whole.
        std::vector<std::vector<Index>> kept;
    };
    /// The inputs that became smaller.
    std::vector<Cut> cuts;
    /// How the two sides differ on it.
    std::string summary;
    Index trials = 0;

    /// "raw went from 25,000×5 to 2×5, keeping 3 and 7 on axis 0."
    std::string headline() const;
};

/// Runs on an executor of its own. Throws Error if the two sides agree, and Cancelled.
Shrunk shrink(const ShrinkRequest& request, const WorkControl& control = {});

std::string shrunkJson(const Shrunk& shrunk, const std::filesystem::path& savedAs);

} // namespace loupe
