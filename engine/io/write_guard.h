#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace loupe {

struct GuardedFile {
    std::filesystem::path path;
    /// It completes "a.png is ...", as "the file of input photo" does.
    std::string role;
    /// A loop may save a result over it on purpose, to feed that back.
    bool mayBeFedBack = false;
};

/// While a guard lives, every write on its thread is refused if it would replace one of its files.
class WriteGuard {
public:
    explicit WriteGuard(std::vector<GuardedFile> guarded = {});
    WriteGuard(const WriteGuard&) = delete;
    WriteGuard& operator=(const WriteGuard&) = delete;
    ~WriteGuard();

    void add(const std::vector<GuardedFile>& more);
    /// Lets a .npy through, unless something other than an input names it.
    void allowFeedingBack(const std::filesystem::path& path);

    /// Throws Error if a guard has this file, under any name. Call it early to fail before a long job.
    static void check(const std::filesystem::path& path);

private:
    std::vector<GuardedFile> files_;
};

} // namespace loupe
