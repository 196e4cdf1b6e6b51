#pragma once

#include "engine/export/batch.h"
#include "engine/runtime/file_cache.h"

namespace loupe {

/// Finds the files of a batch, and the box files that go with each.
class Companions {
public:
    /// Throws Error for an unknown input.
    Companions(const BatchRequest& request, FileCache& files);

    /// In natural order. Throws Error if there are none.
    std::vector<std::filesystem::path> filesToRun() const;
    std::vector<std::filesystem::path> foldersSearched() const;

    /// The experiment on `item.file`, whose companions are filled in. An image with no box file has no boxes.
    Experiment experimentFor(BatchItem& item, const std::stop_token& stop) const;

private:
    std::optional<Source> boxesFor(const Input& input, const std::filesystem::path& image,
                                   std::optional<std::array<double, 2>> size,
                                   const std::stop_token& stop) const;

    const BatchRequest& request_;
    FileCache& files_;
    /// Tables in the folder that may hold the boxes of many images.
    std::vector<std::filesystem::path> sharedTables_;
};

} // namespace loupe
