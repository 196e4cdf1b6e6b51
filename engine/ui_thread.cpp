#include "engine/ui_thread.h"

#include <fmt/core.h>

#include <atomic>

namespace loupe {
namespace {

thread_local bool marked = false;
std::atomic<int> blockingCalls{0};

} // namespace

void markUiThread() {
    marked = true;
}

bool isUiThread() {
    return marked;
}

void warnIfUiThread(std::string_view call) {
    if (!marked) return;
    ++blockingCalls;
    fmt::print(stderr, "warning: {} blocks the UI thread; hand it to LatestWorker::submit\n", call);
}

int blockingCallCount() {
    return blockingCalls;
}

} // namespace loupe
