#pragma once

#include "engine/io/loader/load_file.h"

namespace loupe {

struct FileInput {
    std::filesystem::path path;
    Settings options;
};

/// Given the boxes of one image, finds those of another: in a file with that image's stem beside the first,
/// or under that image's name or number in the same file. `imageSize` is [width, height], and replaces a
/// "size" among the options. This may read the whole file, so call it on a worker.
/// If that file cannot be searched, `*failure` is set to the reason. With `parsed`, it is parsed only once.
std::optional<FileInput> boxesForImage(const FileInput& boxes, const std::filesystem::path& image,
                                       std::optional<std::array<double, 2>> imageSize = {},
                                       const JobControl& control = {}, std::string* failure = nullptr,
                                       SharedBoxFiles* parsed = nullptr);

} // namespace loupe
