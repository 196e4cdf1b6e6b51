#pragma once

#include "engine/analysis/findings/findings.h"
#include "engine/export/data.h"

// One experiment over a folder of files.
namespace loupe {

struct BatchFolder {
    std::string input;
    std::filesystem::path folder;
};

struct BatchRequest {
    Experiment experiment;
    RunSettings settings;
    /// The first gives the files to go through. Each other one is searched for a file of the same stem.
    std::vector<BatchFolder> each;
    std::filesystem::path out;
    /// For a.png, the path "mask.npy" is saved as "a-mask.npy", and ".npy" as "a.npy".
    /// Left empty it is the last step: an nms step as .csv, any other as .npy.
    std::vector<DataRequest> saves;
    /// Columns of the summary, beside each nms step's count and each step that is a scalar.
    std::vector<Reference> shown;
};

struct BatchItem {
    std::filesystem::path file;
    /// Empty if it succeeded.
    std::string error;
    /// The box files and others that went with it.
    std::vector<std::filesystem::path> companions;
    std::vector<std::filesystem::path> saved;
    /// Small tensors by their reference, as text.
    std::map<Reference, std::string> values;
    /// Each code in `details`, once.
    Words findings;
    std::vector<DetailedFinding> details;
    double milliseconds = 0;
};

struct BatchSummary {
    std::vector<Reference> columns;
    std::vector<BatchItem> items;
    /// Where it was saved as CSV.
    std::filesystem::path path;
};

struct BatchControl {
    std::stop_token stop;
    /// Called after each file with its number from 1, how many there are, and its run. That has no reports
    /// if the file failed before it could run.
    std::function<void(Index number, Index count, const BatchItem&, const RunResult&)> onItem;
};

/// A file that fails is recorded, and the rest go on. The experiment's `expect` is not checked, being about
/// its own files. Throws Error if the batch cannot start or its summary cannot be saved, or Cancelled.
BatchSummary runBatch(const BatchRequest& request, const BatchControl& control = {});

} // namespace loupe
