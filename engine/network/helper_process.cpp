#include "engine/network/helper_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "kernels/trace.h"

namespace loupe {
namespace {

/// It lies beside a built program, above a test program, or in an installed program's own folder.
std::filesystem::path helperPath() {
    const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    for (const char* relative : {".", LOUPE_HELPER_FROM_PROGRAM, ".."}) {
        const std::filesystem::path path = folder / relative / "tensorloupe-runtime";
        if (access(path.c_str(), X_OK) == 0) return path;
    }
    fail("tensorloupe-runtime, which runs networks, is not installed with this program");
}

/// Keeps a descriptor clear of those that the helper's are copied onto.
int movedUp(int descriptor) {
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, channelMemory + 1);
    close(descriptor);
    return moved;
}

} // namespace

HelperProcess::HelperProcess() {
    std::string path = helperPath();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot start the runtime: {}", std::strerror(errno));
    const int theirs = movedUp(ends[1]), memory = movedUp(memfd_create("tensorloupe-tensors", MFD_CLOEXEC));
    channel_.emplace(ends[0], memory);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs, channelSocket);
    posix_spawn_file_actions_adddup2(&actions, memory, channelMemory);
    posix_spawn_file_actions_addclosefrom_np(&actions, channelMemory + 1);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    std::string serve = "--serve";
    char* const arguments[] = {path.data(), serve.data(), nullptr};
    const int problem = posix_spawn(&process_, path.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(theirs);
    if (problem != 0) fail("cannot start the runtime: {}", std::strerror(problem));
}

HelperProcess::~HelperProcess() {
    reap();
}

std::string HelperProcess::reap() {
    if (process_ == 0) return {};
    kill(process_, SIGKILL);
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGKILL) return "was killed, by someone or for lack of memory,";
    return fmt::format("{} ({})", WTERMSIG(status) == SIGTERM ? "was ended" : "crashed",
                       strsignal(WTERMSIG(status)));
}

nlohmann::json HelperProcess::ask(const nlohmann::json& request, std::string_view doing, double seconds,
                                  const std::stop_token& stop) {
    // Each edit stops the run before it, so work that is nearly done may finish and keep the network loaded.
    constexpr auto grace = std::chrono::milliseconds(300);
    const Clock::time_point start = Clock::now();
    std::optional<Clock::time_point> stoppedAt;
    const bool sent = channel_->send(request);
    while (sent && !channel_->waitFor(10)) {
        if (stop.stop_requested() && !stoppedAt) stoppedAt = Clock::now();
        if (stoppedAt && Clock::now() - *stoppedAt > grace) throw Cancelled{};
        if (std::chrono::duration<double>(Clock::now() - start).count() > seconds)
            fail(
                "the runtime gave no answer in {} s while it was {}, so it was stopped; raise time_limit if "
                "the model is only slow",
                seconds, doing);
    }
    const std::optional<nlohmann::json> reply = sent ? channel_->receive() : std::nullopt;
    if (!reply) throw HelperLost(fmt::format("the runtime's process {} while it was {}", reap(), doing));
    if (reply->contains("error")) throw HelperRefused((*reply)["error"].get<std::string>());
    return *reply;
}

} // namespace loupe
