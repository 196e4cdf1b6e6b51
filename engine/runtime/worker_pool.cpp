#include "engine/runtime/worker_pool.h"

#include <sys/resource.h>
#include <unistd.h>

namespace loupe {

void WorkerPool::post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_)
        threads_.emplace_back([this](const std::stop_token& closing) { serve(closing); });
    posted_.notify_one();
}

void WorkerPool::serve(const std::stop_token& closing) {
    // Linux keeps a priority for each thread, and the threads that a task starts inherit it.
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + 5);
    std::unique_lock lock(mutex_);
    while (true) {
        ++idle_;
        if (!posted_.wait(lock, closing, [this] { return !tasks_.empty(); })) return;
        --idle_;
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
}

} // namespace loupe
