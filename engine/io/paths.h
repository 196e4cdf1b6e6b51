#pragma once

#include <filesystem>

namespace loupe {

/// Returns an absolute path with no "." or "..", to the file that the system would open. A link keeps its
/// name, unless ".." follows it and so leaves from where it leads.
std::filesystem::path tidyPath(const std::filesystem::path& path);

} // namespace loupe
