#pragma once

#include <unordered_map>

#include "engine/io/source.h"

namespace loupe::io {

/// Lists the images, or frames, that one file has boxes for.
class ImageList {
public:
    /// Returns the position of this id, which is added if new.
    std::uint32_t add(std::string_view id);
    void setFileName(std::uint32_t image, std::string_view name) { images_[image].fileName = name; }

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
    struct Image {
        std::string id;
        std::string fileName;
    };

    std::vector<std::uint32_t> matches(const std::string& wanted) const;
    std::string someNames() const;
    Reading readingOf(std::uint32_t image, const FileOptions& options) const;

    std::vector<Image> images_;
    std::unordered_map<std::string, std::uint32_t> byId_;
    std::uint32_t latest_ = 0;
};

} // namespace loupe::io
