#include "engine/io/write_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <optional>
#include <system_error>

#include "engine/io/temporary_files.h"
#include "engine/io/write_guard.h"
#include "kernels/error.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Stopping early counts as success here.
bool writeAll(int descriptor, std::initializer_list<std::string_view> pieces,
              const std::stop_token& stop = {}) {
    constexpr std::size_t chunkBytes = 4 << 20;
    for (std::string_view piece : pieces) {
        while (!piece.empty() && !stop.stop_requested()) {
            const ssize_t written = write(descriptor, piece.data(), std::min(piece.size(), chunkBytes));
            if (written < 0 && errno != EINTR) return false;
            if (written > 0) piece.remove_prefix(written);
        }
    }
    return true;
}

[[noreturn]] void failToWrite(const fs::path& path, int code) {
    fail("cannot write {}: {}", path.string(), std::generic_category().message(code));
}

/// A pipe or a device is written in place: renaming over it would replace it with a file.
void writeInPlace(const fs::path& path, std::initializer_list<std::string_view> pieces) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) failToWrite(path, errno);
    const int code = writeAll(descriptor, pieces) ? 0 : errno;
    close(descriptor);
    if (code != 0) failToWrite(path, code);
}

/// Returns where symbolic links lead, even if no file is there yet. A rename would replace the link itself.
fs::path endOfLinks(const fs::path& path) {
    constexpr int mostLinks = 40;
    fs::path end = path;
    for (int followed = 0; followed <= mostLinks; ++followed) {
        std::error_code notALink;
        const fs::path next = fs::read_symlink(end, notALink);
        if (notALink) return end;
        end = end.parent_path() / next;
    }
    failToWrite(path, ELOOP);
}

/// Holds a file's new contents under a temporary name, until they take its place.
class StagedFile {
public:
    void write(const fs::path& path, std::initializer_list<std::string_view> pieces,
               const std::stop_token& stop) {
        throwIfCancelled(stop);
        WriteGuard::check(path);
        struct stat existing {};
        const bool exists = stat(path.c_str(), &existing) == 0;
        if (exists && !S_ISREG(existing.st_mode)) return writeInPlace(path, pieces);
        if (exists && access(path.c_str(), W_OK) != 0) failToWrite(path, errno);

        static std::atomic<unsigned> serial{0};
        path_ = path;
        target_ = endOfLinks(path);
        temporary_.emplace(target_.parent_path() / fmt::format(".tensorloupe-{}-{}.tmp", getpid(), serial++));
        const int descriptor = open(temporary_->path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) failToWrite(path, errno);
        if (exists) fchmod(descriptor, existing.st_mode);

        int code = writeAll(descriptor, pieces, stop) && fsync(descriptor) == 0 ? 0 : errno;
        if (close(descriptor) != 0 && code == 0) code = errno;
        throwIfCancelled(stop);
        if (code != 0) failToWrite(path, code);
    }

    void commit() {
        if (temporary_ && rename(temporary_->path.c_str(), target_.c_str()) != 0) failToWrite(path_, errno);
    }

private:
    fs::path path_, target_;
    std::optional<TemporaryFile> temporary_;
};

} // namespace

void writeFileAtomically(const fs::path& path, std::initializer_list<std::string_view> pieces,
                         const std::stop_token& stop) {
    StagedFile file;
    file.write(path, pieces, stop);
    file.commit();
}

void writeFilesTogether(const std::vector<FileContents>& files, const std::stop_token& stop) {
    std::vector<StagedFile> staged(files.size());
    for (std::size_t i = 0; i < files.size(); ++i) staged[i].write(files[i].path, {files[i].bytes}, stop);
    for (StagedFile& file : staged) file.commit();
}

} // namespace loupe
