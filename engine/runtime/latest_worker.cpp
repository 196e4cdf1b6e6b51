#include "engine/runtime/latest_worker.h"

#include <sys/resource.h>
#include <unistd.h>

#include "kernels/error.h"

namespace loupe {

LatestWorker::LatestWorker(std::chrono::milliseconds grace)
    : grace_(grace), worker_([this] { work(); }), watchdog_([this] { stopOverdueJobs(); }) {}

LatestWorker::~LatestWorker() {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    running_.request_stop();
    changed_.notify_all();
}

void LatestWorker::submit(Job job) {
    const std::lock_guard lock(mutex_);
    waiting_.swap(job);
    changed_.notify_all();
}

void LatestWorker::cancel() {
    Job dropped;
    const std::lock_guard lock(mutex_);
    waiting_.swap(dropped);
    running_.request_stop();
}

void LatestWorker::work() {
    // Linux keeps a priority for each thread, and the threads that a job starts inherit it.
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);

    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [this] { return closing_ || waiting_; });
        if (closing_) return;
        Job job = std::exchange(waiting_, nullptr);
        running_ = std::stop_source();
        graceEnds_ = std::chrono::steady_clock::now() + grace_;
        const std::stop_token stop = running_.get_token();
        lock.unlock();
        try {
            job(stop);
        } catch (const Cancelled&) {
            // Whoever asked for the stop expects no answer.
        }
        job = nullptr;
        lock.lock();
        running_ = std::stop_source(std::nostopstate);
    }
}

void LatestWorker::stopOverdueJobs() {
    std::unique_lock lock(mutex_);
    while (!closing_) {
        const auto deadline = graceEnds_;
        if (!waiting_ || !running_.stop_possible() || running_.stop_requested()) {
            changed_.wait(lock);
        } else if (std::chrono::steady_clock::now() < deadline) {
            changed_.wait_until(lock, deadline);
        } else {
            running_.request_stop();
        }
    }
}

} // namespace loupe
