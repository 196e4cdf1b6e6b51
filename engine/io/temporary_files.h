#pragma once

#include <filesystem>

namespace loupe {

/// Has Ctrl+C, SIGTERM and SIGHUP remove every TemporaryFile before they end the program.
void removeTemporaryFilesOnSignals();

/// Names a file that is removed at the end of the scope, if it is still there.
class TemporaryFile {
public:
    explicit TemporaryFile(std::filesystem::path where);
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile();

    const std::filesystem::path path;

private:
    std::size_t slot_ = 0;
};

} // namespace loupe
