#include "engine/io/write_guard.h"

#include "kernels/error.h"

namespace loupe {
namespace {

thread_local std::vector<const WriteGuard*> livingGuards;

bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code absent;
    return equivalent(a, b, absent);
}

} // namespace

WriteGuard::WriteGuard(std::vector<GuardedFile> guarded) : files_(std::move(guarded)) {
    livingGuards.push_back(this);
}

WriteGuard::~WriteGuard() {
    std::erase(livingGuards, this);
}

void WriteGuard::add(const std::vector<GuardedFile>& more) {
    files_.insert(files_.end(), more.begin(), more.end());
}

void WriteGuard::allowFeedingBack(const std::filesystem::path& path) {
    if (path.extension() != ".npy") return;
    std::erase_if(files_,
                  [&](const GuardedFile& file) { return file.mayBeFedBack && isSameFile(file.path, path); });
}

void WriteGuard::check(const std::filesystem::path& path) {
    if (std::error_code absent; !is_regular_file(path, absent)) return;
    for (const WriteGuard* guard : livingGuards) {
        for (const GuardedFile& file : guard->files_) {
            if (isSameFile(file.path, path)) fail("{} is {}; choose another name", path.string(), file.role);
        }
    }
}

} // namespace loupe
