#pragma once

#include <exception>

#include "engine/io/source.h"

namespace loupe {

/// Recognises a file by its content. Throws Error, with the file's name, the place and the cause.
LoadedFile loadFile(const std::filesystem::path& path, const Settings& options,
                    const JobControl& control = {});

/// Returns the boxes of every image in a file, or null if it is blank or an empty list. The options "image"
/// and "size" are passed over. Throws as loadFile does, and for a file that holds anything but boxes.
std::shared_ptr<const io::ParsedBoxes> parseBoxFile(const std::filesystem::path& path, Settings options,
                                                    const JobControl& control = {});

/// Loads the boxes of one image after another from files that cover many, and parses each such file once.
/// It does not notice that a file has changed since. One thread at a time may use it.
class SharedBoxFiles {
public:
    /// Loads as loadFile does, but for the notes on a file's text, which only its first image gets.
    LoadedFile load(const std::filesystem::path& path, const Settings& options,
                    const JobControl& control = {});

private:
    struct Parsed {
        std::shared_ptr<const io::ParsedBoxes> boxes;
        /// These remember which options the parsing used.
        io::FileOptions options;
        /// It failed before the image mattered, so it would fail in the same way for any other.
        std::exception_ptr failure;
    };

    /// The key is the path and the options, less the values of "image" and "size".
    std::map<std::pair<std::filesystem::path, Settings>, Parsed> files_;
};

} // namespace loupe
