#include "engine/io/temporary_files.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace loupe {
namespace {

/// A signal handler can take no lock. Whoever empties a slot owns the name, so none is freed while in use.
std::array<std::atomic<const char*>, 64> temporaryNames;

void removeTemporariesAndEnd(int signal) {
    for (std::atomic<const char*>& slot : temporaryNames) {
        if (const char* name = slot.exchange(nullptr)) unlink(name);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

} // namespace

void removeTemporaryFilesOnSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // nohup and background jobs start with some ignored.
        if (std::signal(signal, removeTemporariesAndEnd) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

TemporaryFile::TemporaryFile(std::filesystem::path where) : path(std::move(where)) {
    for (const char* free = nullptr;
         slot_ < temporaryNames.size() && !temporaryNames[slot_].compare_exchange_strong(free, path.c_str());
         free = nullptr)
        ++slot_;
}

TemporaryFile::~TemporaryFile() {
    unlink(path.c_str());
    const bool isEnding = slot_ < temporaryNames.size() && !temporaryNames[slot_].exchange(nullptr);
    if (isEnding) pause();
}

} // namespace loupe
