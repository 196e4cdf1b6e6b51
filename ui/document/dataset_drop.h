#pragma once

#include "ui/document/file_requests.h"

namespace loupe {

/// This is a drop that holds labels to score a detector on.
struct DatasetDrop {
    DatasetSource dataset;
    /// These are opened as usual: any model or results, and a photo to show.
    std::vector<std::filesystem::path> others;
};

/// Returns nothing unless the drop has labels or photos for a detector that is open or comes with it. With
/// `isExpected`, the user is in the Dataset view. It reads the files, so it is for a worker. Throws Error and
/// Cancelled.
std::optional<DatasetDrop> datasetAmong(const std::vector<std::filesystem::path>& paths,
                                        const Experiment& experiment, bool isExpected,
                                        const std::stop_token& stop);

} // namespace loupe
