#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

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
    /// Drops the oldest files that nothing else holds, past this many bytes of them.
    void sweep(std::size_t spare);

    std::mutex mutex_;
    std::list<Entry> newestFirst_;
    std::unordered_map<std::string, std::list<Entry>::iterator> byStamp_;
    /// The list is swept only once it has grown by a share, so that each file costs the same however many.
    std::size_t bytesSinceSweep_ = 0, entriesAfterSweep_ = 0;
};

} // namespace loupe
