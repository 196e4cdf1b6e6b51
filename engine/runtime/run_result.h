#pragma once

#include <map>
#include <memory>

#include "engine/graph/experiment.h"
#include "engine/io/load.h"
#include "engine/op_api/launcher.h"

namespace loupe {

/// What happened to one input or step.
struct Report {
    /// It is empty on success.
    std::string error;
    /// The error is only that something it needs has failed.
    bool isBlocked = false;
    /// It describes the main output.
    TensorSpec spec;
    /// It changes whenever the values may have, so that a picture can be kept while it does not.
    std::string fingerprint;

    /// `backend` is where a step ran. `note` says why, if any of it ran elsewhere than it was asked to.
    std::string backend;
    std::string note;
    double milliseconds = 0;
    /// Running it again for extra outputs that no step reads took this long.
    double explainingMilliseconds = 0;
    bool cached = false;
    /// It computed floats on a device that takes subnormal ones for 0.
    bool mayHaveFlushed = false;

    /// Only an input that was read from a file has it.
    std::shared_ptr<const LoadedFile> file;
    /// The step had to fetch this earlier result from the device when it ran, which may have been in another
    /// run.
    std::optional<Transfer> readBack;
};

/// Plain values on the host, safe to hand to another thread.
struct RunResult {
    /// Each wanted tensor is here, unless it failed.
    std::map<Reference, Tensor> tensors;
    /// It says why each of the others is missing.
    std::map<Reference, std::string> missing;
    /// Each input and step that the request needed has one, under its name.
    std::map<std::string, Report, std::less<>> reports;
    std::vector<Transfer> transfers;
    std::vector<Finding> findings;
    std::vector<TraceSpan> trace;

    const Tensor* find(const Reference& reference) const {
        const auto found = tensors.find(reference);
        return found == tensors.end() ? nullptr : &found->second;
    }
    /// Returns null for anything but an input whose file was read.
    const LoadedFile* fileOf(std::string_view name) const {
        const auto found = reports.find(name);
        return found == reports.end() ? nullptr : found->second.file.get();
    }
};

} // namespace loupe
