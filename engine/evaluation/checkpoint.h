#pragma once

#include "engine/runtime/run_result.h"

namespace loupe::evaluation {

/// These are the tensors that one image's thresholds start from, so that moving one runs no network.
using Checkpoint = std::map<Reference, Tensor>;

std::size_t bytesIn(const Checkpoint& checkpoint);

/// Cuts a model's experiment in two, just before the first step that has a threshold.
class Tail {
public:
    /// Returns nothing unless a network leads to `result`, which lists boxes.
    static std::optional<Tail> of(const Experiment& experiment, const Reference& result);

    /// Returns what the tail reads of the steps and files before it.
    const std::vector<Reference>& frontier() const { return frontier_; }
    /// Returns the part before the cut. Checkpoints hold for as long as it and `isTrimmed` stay the same.
    const Experiment& head() const { return head_; }
    /// Returns whether a checkpoint leaves out the boxes that score too little to be candidates.
    bool isTrimmed() const { return !trimmed_.empty(); }
    /// Returns false if the present threshold would let in boxes that a checkpoint leaves out.
    bool canResume() const { return canResume_; }

    Checkpoint checkpointIn(const RunResult& run) const;
    /// Returns the tail, with the checkpoint's tensors as its inputs.
    Experiment resumedFrom(const Checkpoint& checkpoint) const;

private:
    Experiment head_, tail_;
    std::vector<Reference> frontier_;
    /// These have a row for each box, and the first is the scores.
    std::vector<Reference> trimmed_;
    bool canResume_ = true;
};

} // namespace loupe::evaluation
