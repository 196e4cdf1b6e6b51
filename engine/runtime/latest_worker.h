#pragma once

#include <chrono>
#include <memory>

#include "engine/runtime/worker_pool.h"

namespace loupe {

/// Runs jobs one at a time on a pool's threads. Only the newest request waits.
class LatestWorker {
public:
    /// A job may throw Cancelled, and nothing else.
    using Job = std::function<void(const std::stop_token&)>;
    static constexpr std::chrono::milliseconds defaultGrace{150};

    /// A job gets `grace` to finish before a newer one stops it, so an unbroken drag still shows pictures.
    explicit LatestWorker(std::shared_ptr<WorkerPool> pool, std::chrono::milliseconds grace = defaultGrace)
        : pool_(std::move(pool)), grace_(grace) {}
    /// Stops the running job, waits for it to notice, and drops the waiting one.
    ~LatestWorker();

    /// Takes the place of any job that has not started. Never blocks.
    void submit(Job job);
    /// Drops the waiting job and stops the running one. Never blocks.
    void cancel();

private:
    void runJobs();
    void stopOverdueJobs();

    const std::shared_ptr<WorkerPool> pool_;
    const std::chrono::milliseconds grace_;
    std::mutex mutex_;
    std::condition_variable changed_;
    Job waiting_;
    std::stop_source running_{std::nostopstate};
    std::chrono::steady_clock::time_point graceEnds_;
    /// These say whether `runJobs` and `stopOverdueJobs` have a thread of the pool.
    bool working_ = false;
    bool watching_ = false;
};

} // namespace loupe
