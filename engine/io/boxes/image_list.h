#pragma once

#include <unordered_map>

#include "engine/io/source.h"

namespace loupe::io {

/// Returns the name without its folders, as either kind of system writes them.
std::string_view baseName(std::string_view path);
/// Returns 74 for "0074", "000074.jpg" and "COCO_val2014_000074.jpg".
std::optional<std::int64_t> numberInName(std::string_view name);

/// Lists the images, or frames, that one file has boxes for.
class ImageList {
public:
    struct Image {
        std::string id;
        std::string fileName;
        /// The order is width, height.
        std::optional<std::array<double, 2>> size;
        /// The file has an entry of its own for it, as COCO's "images" are.
        bool isDeclared = false;
        /// JSON tells the id "7" from the id 7.
        bool idIsQuoted = false;
    };

    /// Returns the position of this id, which is added if new.
    std::uint32_t add(std::string_view id);
    Image& operator[](std::uint32_t image) { return images_[image]; }
    const Image& operator[](std::uint32_t image) const { return images_[image]; }

    std::size_t size() const { return images_.size(); }
    /// Returns the id as a value for the option "image".
    Setting option(std::uint32_t image) const;
    /// Returns text such as "image 5 (val/a.jpg)".
    std::string label(std::uint32_t image) const;

    /// Returns the image that the option "image" names, or the only one, or nothing for a frame with no
    /// boxes. Throws AmbiguousFile if several match, and AbsentImage if none does.
    std::optional<std::uint32_t> choose(FileOptions& options) const;

    /// The ids number the frames of a video, so one that is missing has no boxes.
    bool areFrames = false;

private:
    std::vector<std::uint32_t> matches(const std::string& wanted) const;
    std::string someNames() const;
    Reading readingOf(std::uint32_t image, const FileOptions& options) const;

    std::vector<Image> images_;
    std::unordered_map<std::string, std::uint32_t> byId_;
    std::uint32_t latest_ = 0;
};

} // namespace loupe::io
