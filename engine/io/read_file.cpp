#include "engine/io/read_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "engine/words.h"
#include "kernels/buffer.h"
#include "kernels/error.h"

namespace loupe {
namespace {

std::int64_t modifiedAt(const struct stat& status) {
    return status.st_mtim.tv_sec % 1'000'000 * 1'000'000'000 + status.st_mtim.tv_nsec;
}

[[noreturn]] void failWith(int code) {
    if (code == ENOENT || code == ENOTDIR) fail("no such file");
    if (code == EACCES) fail("no permission to read it");
    fail("cannot be read: {}", std::generic_category().message(code));
}

} // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) failWith(errno);
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        throw Error(S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
    }
    size_ = status.st_size;
    modifiedNanoseconds_ = modifiedAt(status);
}

InputFile::~InputFile() {
    close(descriptor_);
}

void InputFile::read(std::uint64_t offset, void* destination, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
        const ssize_t count = pread(descriptor_, static_cast<char*>(destination) + done, bytes - done,
                                    static_cast<off_t>(offset + done));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) failWith(errno);
        if (count == 0) fail("cut short after {}", counted(std::min(size_, offset + done), "byte"));
        done += count;
    }
}

std::string InputFile::head(std::size_t bytes) const {
    std::string text(std::min<std::uint64_t>(bytes, size_), '\0');
    read(0, text.data(), text.size());
    return text;
}

void InputFile::requireFitsInMemory() const {
    if (size_ > memoryBudget()) {
        fail("its {} MiB are over the memory budget of {} MiB", size_ >> 20, memoryBudget() >> 20);
    }
}

bool InputFile::changedSinceOpened() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) return true;
    return static_cast<std::uint64_t>(status.st_size) != size_ || modifiedAt(status) != modifiedNanoseconds_;
}

std::string readWholeFile(const std::filesystem::path& path) {
    try {
        const InputFile file(path);
        file.requireFitsInMemory();
        return file.head(file.size());
    } catch (const Error& error) {
        fail("{}: {}", path.string(), error.what());
    }
}

} // namespace loupe
