#pragma once

#include <optional>
#include <string>
#include <vector>

namespace loupe {

/// This is how a file refers to an image.
struct ImageName {
    std::string id;
    /// It is empty unless the file gives one beside the id.
    std::string fileName;

    const std::string& shown() const { return fileName.empty() ? id : fileName; }
};

/// Returns the place in `others` of each of `images`. One rule pairs them all: whichever pairs the most, of
/// equal paths, file names, ids, names without their endings, and the numbers in the names. An image that
/// fits two others gets neither.
std::vector<std::optional<std::size_t>> pairImages(const std::vector<ImageName>& images,
                                                   const std::vector<ImageName>& others);

} // namespace loupe
