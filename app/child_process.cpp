#include "app/child_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "kernels/error.h"

namespace loupe {
namespace {

std::atomic<pid_t> runningChild{0};

std::vector<char*> pointersTo(Words& words) {
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

int runToTheEnd(const Words& command, const std::map<std::string, std::string>& variables) {
    Words arguments = command, environment;
    for (const auto& [name, value] : variables) environment.push_back(name + '=' + value);
    for (char** entry = environ; *entry; ++entry) {
        if (!variables.contains({*entry, std::strcspn(*entry, "=")})) environment.emplace_back(*entry);
    }
    // A handler, unlike an ignored signal, is not inherited. The terminal sends SIGINT to the child itself.
    const auto passOn = [](int signal) {
        if (signal == SIGTERM && runningChild > 0) kill(runningChild, signal);
    };
    std::map<int, void (*)(int)> formerHandlers;
    for (const int signal : {SIGINT, SIGTERM, SIGXFSZ}) formerHandlers[signal] = std::signal(signal, passOn);

    pid_t child = 0;
    const int error = posix_spawnp(&child, command.front().c_str(), nullptr, nullptr,
                                   pointersTo(arguments).data(), pointersTo(environment).data());
    runningChild = child;
    int status = 0;
    if (error == 0) waitpid(child, &status, 0);
    for (const auto& [signal, handler] : formerHandlers) std::signal(signal, handler);
    if (error != 0) fail("cannot run {}: {}", command.front(), std::strerror(error));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

} // namespace loupe
