#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace loupe {

/// Returns whether the extension, in any letter case, is that of an image format that can be read.
bool hasImageExtension(std::string_view name);

/// "frame2" comes before "frame10", and letter case counts last.
bool naturallyBefore(std::string_view a, std::string_view b);

/// Returns the files with an image's extension in natural order, without hidden files or subfolders. Throws
/// Error with the folder's name.
std::vector<std::filesystem::path> imagesInFolder(const std::filesystem::path& folder);

} // namespace loupe
