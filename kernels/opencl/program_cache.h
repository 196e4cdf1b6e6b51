#pragma once

#include <filesystem>
#include <string>

namespace loupe::opencl {

/// Built programs on disk, so that a later run need not compile them. It only ever saves time: a file that is
/// missing, stale or damaged reads as nothing, and a folder that cannot be written is ignored.
class ProgramCache {
public:
    struct Key {
        /// Picks the file: the device, the program and its options.
        std::string name;
        /// Whatever else the binary depends on. A new version replaces the old one.
        std::string version;
    };

    /// An empty folder turns it off.
    explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}
    /// tensorloupe/opencl under $XDG_CACHE_HOME or ~/.cache.
    static std::filesystem::path usualFolder();

    /// Empty if there is none.
    std::string load(const Key& key) const;
    void save(const Key& key, const std::string& binary) const;

private:
    std::filesystem::path pathOf(const Key& key) const;

    std::filesystem::path folder_;
};

} // namespace loupe::opencl
