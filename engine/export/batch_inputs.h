#pragma once

#include "engine/dataset/dataset.h"
#include "engine/export/batch.h"
#include "engine/runtime/file_cache.h"

namespace loupe {

/// Judges by how the steps read the input, since its own file may be gone.
bool readsAsBoxes(const Experiment& experiment, const std::string& input);

/// Finds the files of a batch, and the box files and others that go with each.
class BatchInputs {
public:
    /// Throws Error for an unknown input, or a folder with nothing to run.
    BatchInputs(const BatchRequest& request, FileCache& cache);

    /// Returns the files to go through, in natural order.
    const std::vector<std::filesystem::path>& files() const { return files_; }
    std::vector<std::filesystem::path> foldersSearched() const;

    /// Returns the experiment on one of the files, and fills in the item's companions. An image with no box
    /// file has no boxes.
    Experiment experimentFor(std::size_t file, BatchItem& item, const std::stop_token& stop);

private:
    const BatchRequest& request_;
    FileCache& cache_;
    std::vector<std::filesystem::path> files_;
    /// Each input whose boxes follow the file has its own, under its name.
    std::map<std::string, Dataset> datasets_;
};

} // namespace loupe
