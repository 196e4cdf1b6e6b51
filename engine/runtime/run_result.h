#pragma once

#include <map>
#include <memory>

#include "engine/graph/experiment.h"
#include "engine/io/load.h"
#include "engine/op_api/launcher.h"

namespace loupe {

/// What happened to one input or step.
struct Report {
    /// Empty if it succeeded.
    std::string error;
    /// Of the main output.
    TensorSpec spec;
    /// Changes whenever the values may have, so that a picture can be kept while it does not.
    std::string fingerprint;

    /// For a step: where it really ran, and why if some or all of it ran elsewhere than asked.
    std::string backend;
    std::string note;
    double milliseconds = 0;
    bool cached = false;

    /// For a file input.
    std::shared_ptr<const LoadedFile> file;
};

/// Plain values on the host, safe to hand to another thread.
struct RunResult {
    /// The wanted tensors, less those that failed.
    std::map<Reference, Tensor> tensors;
    /// Why each of the others is missing.
    std::map<Reference, std::string> missing;
    /// By the name of an input or a step.
    std::map<std::string, Report, std::less<>> reports;
    std::vector<Transfer> transfers;
    std::vector<Finding> findings;
    std::vector<TraceSpan> trace;

    const Tensor* find(const Reference& reference) const {
        const auto found = tensors.find(reference);
        return found == tensors.end() ? nullptr : &found->second;
    }
    /// Null for anything but an input whose file was read.
    const LoadedFile* fileOf(std::string_view name) const {
        const auto found = reports.find(name);
        return found == reports.end() ? nullptr : found->second.file.get();
    }
};

} // namespace loupe
