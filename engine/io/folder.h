#pragma once

#include "engine/io/load.h"

// Paging through a folder of images, and finding the boxes that go with each.
namespace loupe {

/// Whether the name ends as that of an image that can be read, in any letter case.
bool hasImageExtension(std::string_view name);

/// "frame2" comes before "frame10", and letter case counts last.
bool naturallyBefore(std::string_view a, std::string_view b);

/// By extension and in natural order, without hidden files or subfolders. Throws Error with the folder's
/// name.
std::vector<std::filesystem::path> imagesInFolder(const std::filesystem::path& folder);

/// A sound file has no boxes under the image that was asked for.
class AbsentImage : public Error {
public:
    using Error::Error;
};

struct FileInput {
    std::filesystem::path path;
    Settings options;
};

/// Given the boxes of one image, finds those of another: in a file with that image's stem beside the first,
/// or under that image's name or number in the same file. `imageSize` is [width, height], and replaces a
/// "size" among the options. This may read the whole file, so call it on a worker.
/// `damage`, if given, is told why that file could not be searched.
std::optional<FileInput> boxesForImage(const FileInput& boxes, const std::filesystem::path& image,
                                       std::optional<std::array<double, 2>> imageSize = {},
                                       const LoadControl& control = {}, std::string* damage = nullptr);

} // namespace loupe
