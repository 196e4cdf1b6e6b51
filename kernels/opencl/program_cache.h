#pragma once

#include <filesystem>
#include <string>

namespace loupe::opencl {

/// Keeps built programs on disk, so that a later run need not compile them. It only ever saves time: a file
/// that is missing, stale or damaged reads as nothing, and a folder that cannot be written is ignored.
class ProgramCache {
public:
    struct Key {
        /// The name picks the file. It holds the device, the program and its options.
        std::string name;
        /// The version holds whatever else the binary depends on. A new version replaces the old one.
        std::string version;
    };

    /// An empty path turns the cache off.
    explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}
    /// Returns tensorloupe/opencl under $XDG_CACHE_HOME or ~/.cache.
    static std::filesystem::path usualFolder();

    /// Returns an empty string if there is no valid binary.
    std::string load(const Key& key) const;
    void save(const Key& key, const std::string& binary) const;

private:
    std::filesystem::path pathOf(const Key& key) const;

    std::filesystem::path folder_;
};

} // namespace loupe::opencl
