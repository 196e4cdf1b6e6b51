#include "engine/runtime/file_cache.h"

#include <sys/stat.h>

#include <algorithm>

#include "engine/io/loader/load_file.h"
#include "engine/io/models/model_graph.h"
#include "engine/ui_thread.h"

namespace loupe {
namespace {

constexpr std::size_t spareBytes = std::size_t{512} << 20;

/// The bookkeeping counts too, or tiny files would pile up without limit.
std::size_t bytesOfFile(const LoadedFile& file) {
    return 4096 + (file.model ? file.model->bytes : file.tensor.buffer().bytes());
}

} // namespace

std::string FileCache::stampOf(const std::filesystem::path& path, const Settings& options) {
    struct stat status {};
    stat(path.c_str(), &status); // A failure leaves zeros, and loadFile words it.
    std::string stamp = fmt::format("{}\n{} {} {}.{}", path.string(), status.st_ino, status.st_size,
                                    status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    for (const auto& [name, value] : options) stamp += fmt::format("\n{}={}", name, settingText(value));
    return stamp;
}

FileCache::Entry FileCache::load(const std::filesystem::path& path, const Settings& options,
                                 const JobControl& control) {
    warnIfUiThread("FileCache::load");
    Entry entry{stampOf(path, options), nullptr};
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = byStamp_.find(entry.stamp); found != byStamp_.end()) {
            newestFirst_.splice(newestFirst_.begin(), newestFirst_, found->second);
            return *found->second;
        }
    }
    entry.file = std::make_shared<const LoadedFile>(loadFile(path, options, control));
    return keep(std::move(entry));
}

FileCache::Entry FileCache::store(const std::filesystem::path& path, const Settings& options,
                                  LoadedFile file) {
    return keep({stampOf(path, options), std::make_shared<const LoadedFile>(std::move(file))});
}

void FileCache::dropUnused() {
    const std::lock_guard lock(mutex_);
    sweep(0);
}

FileCache::Entry FileCache::keep(Entry entry) {
    const std::lock_guard lock(mutex_);
    if (const auto former = byStamp_.extract(entry.stamp)) newestFirst_.erase(former.mapped());
    newestFirst_.push_front(entry);
    byStamp_[entry.stamp] = newestFirst_.begin();
    bytesSinceSweep_ += bytesOfFile(*entry.file);
    if (bytesSinceSweep_ > spareBytes / 16 || newestFirst_.size() > 2 * entriesAfterSweep_) sweep(spareBytes);
    return entry;
}

void FileCache::sweep(std::size_t spare) {
    std::size_t unusedBytes = 0;
    newestFirst_.remove_if([&](const Entry& entry) {
        // Dropping a file that something still holds would free nothing.
        if (entry.file.use_count() > 1) return false;
        unusedBytes += bytesOfFile(*entry.file);
        return unusedBytes > spare && byStamp_.erase(entry.stamp) > 0;
    });
    bytesSinceSweep_ = 0;
    entriesAfterSweep_ = newestFirst_.size();
}

} // namespace loupe
