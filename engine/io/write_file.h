#pragma once

#include <filesystem>
#include <initializer_list>
#include <stop_token>
#include <string_view>

namespace loupe {

/// Writes the pieces one after another. The earlier file stays whole unless all of the new one is on disk.
/// Throws Error with the file's name and the cause, or Cancelled.
void writeFileAtomically(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces,
                         const std::stop_token& stop = {});

} // namespace loupe
