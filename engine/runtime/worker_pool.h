#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace loupe {

/// Threads of low priority. One is added whenever all are busy, so a long task never delays another.
class WorkerPool {
public:
    /// The task must not throw.
    void post(std::function<void()> task);

private:
    void serve(const std::stop_token& closing);

    std::mutex mutex_;
    std::condition_variable_any posted_;
    std::deque<std::function<void()>> tasks_;
    std::size_t idle_ = 0;
    /// They come last, so that they are joined before anything that they use is destroyed.
    std::vector<std::jthread> threads_;
};

} // namespace loupe
