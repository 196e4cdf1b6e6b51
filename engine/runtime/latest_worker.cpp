#include "engine/runtime/latest_worker.h"

#include <utility>

#include "kernels/error.h"

namespace loupe {

LatestWorker::~LatestWorker() {
    cancel();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !working_ && !watching_; });
}

void LatestWorker::submit(Job job) {
    const std::lock_guard lock(mutex_);
    waiting_.swap(job);
    if (!std::exchange(working_, true)) {
        pool_->post([this] { runJobs(); });
    } else if (!std::exchange(watching_, true)) {
        pool_->post([this] { stopOverdueJobs(); });
    }
}

void LatestWorker::cancel() {
    Job dropped;
    const std::lock_guard lock(mutex_);
    waiting_.swap(dropped);
    running_.request_stop();
    changed_.notify_all();
}

void LatestWorker::runJobs() {
    std::unique_lock lock(mutex_);
    while (waiting_) {
        Job job = std::exchange(waiting_, nullptr);
        running_ = std::stop_source();
        graceEnds_ = std::chrono::steady_clock::now() + grace_;
        const std::stop_token stop = running_.get_token();
        changed_.notify_all();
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
    working_ = false;
    changed_.notify_all();
}

void LatestWorker::stopOverdueJobs() {
    std::unique_lock lock(mutex_);
    while (waiting_) {
        const auto deadline = graceEnds_;
        if (!running_.stop_possible() || running_.stop_requested()) {
            changed_.wait(lock);
        } else if (std::chrono::steady_clock::now() < deadline) {
            changed_.wait_until(lock, deadline);
        } else {
            running_.request_stop();
        }
    }
    watching_ = false;
    changed_.notify_all();
}

} // namespace loupe
