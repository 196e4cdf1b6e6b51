#pragma once

#include "engine/graph/experiment.h"
#include "engine/runtime/file_cache.h"
#include "ui/document/destination.h"

// These functions work out which files a drop or a key means. They look at the disk, so they run on a worker.
namespace loupe {

/// A request names a file to read, and where it goes.
struct FileRequest {
    Source source;

    Destination destination;
    /// The reading is settled, so other plausible ones are no reason to ask.
    bool settled = false;
    /// The file cannot be read, but the input is pointed at it all the same, so that it shows the error and
    /// not the last image's boxes.
    bool unreadable = false;
};

/// A folder stands for its first image and that image's boxes. Throws Error.
std::vector<FileRequest> requestsForPaths(const std::vector<std::filesystem::path>& paths,
                                          const Destination& destination);

/// Returns the image `pages` further on in the folder, and its boxes for each of `boxes`. Throws Error.
std::vector<FileRequest> requestsForPage(const Input& image, const std::vector<Input>& boxes, int pages,
                                         FileCache& files, const std::stop_token& stop);

} // namespace loupe
