#pragma once

#include "engine/analysis/findings/findings.h"
#include "engine/export/data.h"

// A batch runs one experiment over a folder of files.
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
    /// These are columns of the summary, beside each nms step's count and each step that is a scalar.
    std::vector<Reference> shown;
};

struct BatchItem {
    std::filesystem::path file;
    /// This is empty if it succeeded.
    std::string error;
    /// These box files and others went with it.
    std::vector<std::filesystem::path> companions;
    std::vector<std::filesystem::path> saved;
    /// These are the small tensors, as text.
    std::map<Reference, std::string> values;
    /// This has each code in `details`, once.
    Words findings;
    std::vector<DetailedFinding> details;
    double milliseconds = 0;
    /// It says in words what the last step gave.
    std::string result;
};

struct BatchSummary {
    std::vector<Reference> columns;
    std::vector<BatchItem> items;
    /// The summary was saved here as CSV.
    std::filesystem::path path;
};

struct BatchControl {
    std::stop_token stop;
    /// It is called after each file with its number from 1, how many there are, and its run. That has no
    /// reports if the file failed before it could run.
    std::function<void(Index number, Index count, const BatchItem&, const RunResult&)> onItem;
};

/// A file that fails is recorded, and the rest go on. The experiment's `expect` is not checked, being about
/// its own files. Throws Error if the batch cannot start or its summary cannot be saved, or Cancelled.
BatchSummary runBatch(const Executor& executor, const BatchRequest& request,
                      const BatchControl& control = {});

} // namespace loupe
