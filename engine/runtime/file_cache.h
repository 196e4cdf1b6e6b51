#pragma once

#include <list>
#include <mutex>

#include "engine/io/load.h"

namespace loupe {

/// Loaded files, kept until they change on disk or newer ones crowd them out. Any thread may use it.
class FileCache {
public:
    struct Entry {
        /// It holds the path, the options and the file's identity, size and time.
        std::string stamp;
        std::shared_ptr<const LoadedFile> file;
    };

    /// Returns text that changes when the file does.
    static std::string stampOf(const std::filesystem::path& path, const Settings& options);

    /// Throws as loadFile does.
    Entry load(const std::filesystem::path& path, const Settings& options, const JobControl& control = {});

    /// Keeps contents that the caller has read in another way, as if they had just been loaded.
    Entry store(const std::filesystem::path& path, const Settings& options, LoadedFile file);
    /// Lets go of every file that nothing else holds.
    void dropUnused();

private:
    Entry keep(Entry entry);

    std::mutex mutex_;
    std::list<Entry> newestFirst_;
};

} // namespace loupe
