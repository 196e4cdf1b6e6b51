#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace loupe {

/// Holds a regular file open. It is read and never mapped, since a script may rewrite it meanwhile.
/// Errors give the cause, and leave the file's name to the caller.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    int descriptor() const { return descriptor_; }
    /// Returns the size that the file had when it was opened.
    std::uint64_t size() const { return size_; }

    /// Reads exactly `bytes`, or throws Error.
    void read(std::uint64_t offset, void* destination, std::size_t bytes) const;
    /// Returns the first `bytes`, or the whole file if it is shorter.
    std::string head(std::size_t bytes) const;
    /// Throws Error if the whole file would not fit in the memory budget.
    void requireFitsInMemory() const;
    bool changedSinceOpened() const;

private:
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::int64_t modifiedNanoseconds_ = 0;
};

/// Throws Error with the file's name and the cause.
std::string readWholeFile(const std::filesystem::path& path);

} // namespace loupe
