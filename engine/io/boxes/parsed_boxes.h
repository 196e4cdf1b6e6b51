#pragma once

#include "engine/io/boxes/box_list.h"

namespace loupe::io {

/// Holds the boxes of a whole file, grouped so that picking those of one image does not read the others.
class ParsedBoxes {
public:
    /// Applies the options that hold for the whole file. Throws Error.
    ParsedBoxes(BoxList list, FileOptions& options);

    /// Returns false for a file of one image, and for a batch of arrays, whose reader has already picked one.
    bool namesImages() const { return list_.images.size() > 0; }

    const BoxList& list() const { return list_; }
    bool isNormalised() const { return normalised_; }
    /// Returns the places in the list of each image's boxes.
    const std::vector<std::vector<std::uint32_t>>& byImage() const { return byImage_; }

    /// Applies the options "image" and "size". Throws Error.
    LoadedFile pick(FileOptions& options) const;

private:
    /// Returns the places in the list of the chosen image's boxes, and notes which image that is.
    std::span<const std::uint32_t> boxesOfImage(FileOptions& options, Words& notes) const;

    BoxList list_;
    /// A file that names no images has one group.
    std::vector<std::vector<std::uint32_t>> byImage_;
    bool normalised_ = false;
    std::optional<std::string> similarNamesNote_;
};

} // namespace loupe::io
