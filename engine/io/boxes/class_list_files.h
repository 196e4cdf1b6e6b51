#pragma once

#include <filesystem>
#include <optional>

namespace loupe {

/// Returns whether the name is one that lists of classes go by, such as classes.txt or obj.names.
bool isClassListName(const std::filesystem::path& path);
/// Returns the nearest such list or data.yaml in the folder, or up to two folders above it.
std::optional<std::filesystem::path> classListNear(const std::filesystem::path& folder);

} // namespace loupe
