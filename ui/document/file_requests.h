#pragma once

#include "engine/runtime/file_cache.h"
#include "engine/runtime/run_result.h"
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

/// These inputs change from page to page of a folder.
struct PagedInputs {
    Input image;
    std::vector<Input> boxes;
};
/// Returns nothing if there is no image. It only reads the run, so any thread may call it.
std::optional<PagedInputs> pagedInputsOf(const Experiment& experiment, const RunResult& known);

/// Returns the image `pages` further on in the folder. Throws Error.
std::filesystem::path imageBeside(const std::filesystem::path& current, int pages);
/// Returns the image `next`, and its boxes for each input that has some.
std::vector<FileRequest> requestsForPage(const PagedInputs& inputs, const std::filesystem::path& next,
                                         FileCache& files, const std::stop_token& stop);

} // namespace loupe
