#include "engine/runtime/file_cache.h"

#include <sys/stat.h>

#include <algorithm>

#include "engine/io/loader/load_file.h"
#include "engine/io/models/model_graph.h"
#include "engine/ui_thread.h"

namespace loupe {
namespace {

constexpr std::size_t spareBytes = std::size_t{512} << 20;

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
        const auto found = std::ranges::find(newestFirst_, entry.stamp, &Entry::stamp);
        if (found != newestFirst_.end()) {
            newestFirst_.splice(newestFirst_.begin(), newestFirst_, found);
            return *found;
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
    newestFirst_.remove_if([](const Entry& entry) { return entry.file.use_count() == 1; });
}

FileCache::Entry FileCache::keep(Entry entry) {
    const std::lock_guard lock(mutex_);
    newestFirst_.push_front(entry);
    // Dropping a file that something still holds would free nothing.
    std::size_t unusedBytes = 0;
    newestFirst_.remove_if([&](const Entry& other) {
        if (other.file.use_count() > 1) return false;
        unusedBytes += other.file->model ? other.file->model->bytes : other.file->tensor.buffer().bytes();
        return unusedBytes > spareBytes;
    });
    return entry;
}

} // namespace loupe
