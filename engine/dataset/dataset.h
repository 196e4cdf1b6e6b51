#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/boxes/frame.h"
#include "engine/dataset/file_pairing.h"

namespace loupe {

/// This says where the boxes of each image are looked for.
struct LabelSearch {
    /// This is one file of labels, as the user reads it. Others of its kind are read with the same options.
    FileInput example;
    /// Only this folder is searched for a file named after the image. Without it, the image's own folder and
    /// YOLO's are, and in the end the example and its neighbours too.
    std::optional<std::filesystem::path> folder;
    /// These may each hold the boxes of many images, as a COCO file does.
    std::vector<std::filesystem::path> sharedFiles;
};

/// Finds the file of boxes that goes with each image. A file that covers many images is parsed once, when it
/// is first needed. One thread at a time may use it.
class Dataset {
public:
    Dataset(std::vector<std::filesystem::path> images, LabelSearch search)
        : images_(std::move(images)), search_(std::move(search)) {}

    const std::vector<std::filesystem::path>& images() const { return images_; }

    /// Returns the file and the options that give an image's boxes, or nothing if it has none. `size` takes
    /// the place of a "size" among the options. Throws Error if they may be in a file that cannot be read.
    std::optional<FileInput> labelsOf(std::size_t image, const std::optional<ImageSize>& size,
                                      const std::stop_token& stop = {});
    /// Loads what `labelsOf` found, with the classes numbered as that file has them. Throws as loadFile does.
    LoadedFile load(const FileInput& labels, const std::stop_token& stop = {});

private:
    std::optional<FileInput> labelsInSharedFile(const std::filesystem::path& image,
                                                const std::optional<ImageSize>& size,
                                                const std::stop_token& stop);

    std::vector<std::filesystem::path> images_;
    LabelSearch search_;
    SharedBoxFiles parsed_;
};

} // namespace loupe
