#include "engine/io/unpacked_folders.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "kernels/error.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

constexpr int mostUnpackedKept = 8;
constexpr std::chrono::days longestUnused{30};
/// Only a folder with this file beside it may be pruned. Its time is the last use, and users lock it.
constexpr const char* prunableMark = ".prunable";

/// This is not in the cache, since an experiment saved from an open bundle goes on reading its files here.
fs::path usualUnpackingFolder() {
    const char* data = std::getenv("XDG_DATA_HOME");
    const char* home = std::getenv("HOME");
    const fs::path base = data && *data == '/'   ? data
                          : home && *home == '/' ? fs::path(home) / ".local/share"
                                                 : "";
    return base.empty() ? base : base / "tensorloupe/bundles";
}

fs::path makeUnpackingFolder() {
    const fs::path folder = usualUnpackingFolder();
    std::error_code error;
    if (!folder.empty()) fs::create_directories(folder, error);
    if (!folder.empty() && access(folder.c_str(), W_OK) == 0) {
        fs::permissions(folder, fs::perms::owner_all, error);
        return fs::canonical(folder);
    }
    // A service account may have no home.
    std::string temporary = (fs::temp_directory_path(error) / "tensorloupe-XXXXXX").string();
    if (error || !mkdtemp(temporary.data())) fail("there is no folder to unpack it in; set XDG_DATA_HOME");
    return fs::canonical(temporary);
}

void pruneUnpacked(const fs::path& root) {
    std::multimap<fs::file_time_type, fs::path, std::greater<>> newestFirst;
    std::error_code error;
    for (fs::directory_iterator entry(root, error), end; entry != end; entry.increment(error)) {
        if (entry->path().extension() == prunableMark)
            newestFirst.emplace(entry->last_write_time(error), *entry);
    }
    int seen = 0;
    for (const auto& [used, mark] : newestFirst) {
        if (++seen <= mostUnpackedKept && fs::file_time_type::clock::now() - used < longestUnused) continue;
        const int descriptor = open(mark.c_str(), O_RDONLY | O_CLOEXEC);
        if (descriptor < 0) continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
            fs::remove_all(root / mark.stem(), error);
            fs::remove(mark, error);
        }
        close(descriptor);
    }
}

} // namespace

fs::path takeUnpackedFolder(const std::string& name) {
    static std::mutex mutex;
    static std::set<fs::path> held;
    const std::lock_guard lock(mutex);
    const fs::path root = makeUnpackingFolder(), mark = root / (name + prunableMark);
    if (held.insert(mark).second) {
        // A folder that is there with no mark may be read by an experiment that was saved.
        std::error_code absent;
        const int descriptor =
            open(mark.c_str(), O_RDONLY | O_CLOEXEC | (fs::exists(root / name, absent) ? 0 : O_CREAT), 0600);
        if (descriptor >= 0) {
            flock(descriptor, LOCK_SH);
            futimens(descriptor, nullptr);
        }
    }
    pruneUnpacked(root);
    return root / name;
}

void keepIfUnpacked(const fs::path& file) {
    std::error_code absent;
    const fs::path root = fs::canonical(usualUnpackingFolder(), absent),
                   inside = file.lexically_relative(root);
    if (!root.empty() && !inside.empty() && *inside.begin() != "..")
        fs::remove(root / (inside.begin()->string() + prunableMark), absent);
}

} // namespace loupe
