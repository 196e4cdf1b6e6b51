#include "engine/runtime/ui_thread.h"

#include <fmt/core.h>

#include <atomic>

namespace loupe {
namespace {

thread_local bool isUiThread = false;
std::atomic<int> blockingCalls{0};

} // namespace

void markUiThread() {
    isUiThread = true;
}

void warnIfUiThread(std::string_view call) {
    if (!isUiThread) return;
    ++blockingCalls;
    fmt::print(stderr, "warning: {} blocks the UI thread; hand it to LatestWorker::submit\n", call);
}

int blockingCallCount() {
    return blockingCalls;
}

} // namespace loupe
