#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// Holds a version of an experiment for undoing. Of a large typed tensor it keeps only the bytes in which it
/// differs from a neighbouring version.
class StoredVersion {
public:
    explicit StoredVersion(Experiment experiment) : experiment_(std::move(experiment)) {}

    /// From now on, `whole` must be given a version with the same tensors as this neighbour.
    void compactAgainst(const Experiment& neighbour);
    Experiment whole(const Experiment& neighbour) const;

private:
    struct Patch {
        TensorSpec spec;
        /// So many bytes at the start and at the end are the neighbour's.
        std::size_t head = 0, tail = 0;
        std::string middle;
    };

    Experiment experiment_;
    std::map<std::string, Patch> patches_;
};

} // namespace loupe
