#pragma once

#include <filesystem>
#include <initializer_list>
#include <stop_token>
#include <string_view>
#include <vector>

namespace loupe {

/// Writes the pieces one after another. The earlier file stays whole unless all of the new one is on disk.
/// Throws Error with the file's name and the cause, also if a WriteGuard has it, or Cancelled.
void writeFileAtomically(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces,
                         const std::stop_token& stop = {});

struct FileContents {
    std::filesystem::path path;
    std::string_view bytes;
};
/// Replaces none of the files until all are on disk, so that a full disk leaves no mix of old and new.
void writeFilesTogether(const std::vector<FileContents>& files, const std::stop_token& stop = {});

} // namespace loupe
