#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace loupe {

/// A thread of low priority on which only the newest request waits.
class LatestWorker {
public:
    /// May throw Cancelled, and nothing else.
    using Job = std::function<void(const std::stop_token&)>;

    /// A job gets `grace` to finish before a newer one stops it, so an unbroken drag still shows pictures.
    explicit LatestWorker(std::chrono::milliseconds grace = std::chrono::milliseconds(150));
    /// Stops the running job, waits for it to notice, and drops the waiting one.
    ~LatestWorker();

    /// Takes the place of any job that has not started. Never blocks.
    void submit(Job job);
    /// Drops the waiting job and stops the running one. Never blocks.
    void cancel();

private:
    void work();
    void stopOverdueJobs();

    const std::chrono::milliseconds grace_;
    std::mutex mutex_;
    std::condition_variable changed_;
    Job waiting_;
    std::stop_source running_{std::nostopstate};
    std::chrono::steady_clock::time_point graceEnds_;
    bool closing_ = false;
    std::jthread worker_;
    std::jthread watchdog_;
};

} // namespace loupe
