#pragma once

#include <filesystem>
#include <optional>

#include "engine/io/loader/boxes_for_image.h"

// These find the files that go together by their names.
namespace loupe {

/// Returns it in lower case, with its dot.
std::string extensionOf(const std::filesystem::path& path);

/// These are the endings of the text files that may hold boxes.
const Words& boxExtensions();

/// Returns them in natural order, without hidden files. Throws Error with the folder's name.
std::vector<std::filesystem::path> filesEndingIn(const std::filesystem::path& folder,
                                                 const Words& extensions);

/// Returns the first of a.txt, a.jpg.txt and so on that the folder has for the file a.jpg.
std::optional<std::filesystem::path> namesake(const std::filesystem::path& file,
                                              const std::filesystem::path& folder, const Words& extensions);

/// Returns the folder itself and those where YOLO keeps labels: images/val/a.jpg has labels/val/a.txt.
std::vector<std::filesystem::path> foldersOfLabels(const std::filesystem::path& images);

/// Returns `file` with the options of `former`, which carry over only to another file of its kind.
FileInput inPlaceOf(const FileInput& former, const std::filesystem::path& file);

} // namespace loupe
