#include "kernels/backend.h"

#include <sched.h>

#include <condition_variable>
#include <mutex>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "kernels/cpu/streaming.h"

namespace loupe {
namespace {

/// Some schedulers wake a thread on its waker's core and leave it there, which halves the speed of two.
void leaveCore(int core) {
    static thread_local const cpu_set_t allowed = [] {
        cpu_set_t cores{};
        sched_getaffinity(0, sizeof cores, &cores);
        return cores;
    }();
    if (core < 0 || sched_getcpu() != core) return;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (CPU_COUNT(&others) > 0) sched_setaffinity(0, sizeof others, &others);
}

/// Helper threads may join this work until its owner has run out of tiles. So a helper that wakes late, on a
/// busy machine, delays nothing.
class JoinableWork {
public:
    explicit JoinableWork(const std::function<void()>& work) : work_(&work) {}

    void help() {
        leaveCore(ownersCore_);
        std::unique_lock lock(mutex_);
        const std::function<void()>* work = work_;
        if (!work) return;
        ++helping_;
        lock.unlock();
        (*work)();
        cpu::finishStreaming();
        lock.lock();
        if (--helping_ == 0) idle_.notify_one();
    }

    void close() {
        std::unique_lock lock(mutex_);
        work_ = nullptr;
        idle_.wait(lock, [&] { return helping_ == 0; });
    }

private:
    std::mutex mutex_;
    std::condition_variable idle_;
    const std::function<void()>* work_;
    int helping_ = 0;
    const int ownersCore_ = sched_getcpu();
};

class CpuBackend : public Backend {
public:
    explicit CpuBackend(int threads) : Backend(BackendKind::Cpu), threads_(threads) {}

    int threadCount() const override { return threads_; }

    void runOnThreads(int threads, const std::function<void()>& work) override {
        const auto joinable = threads > 1 ? std::make_shared<JoinableWork>(work) : nullptr;
        // The pool starts here so that it inherits the caller's priority. It does not spin, so an idle window
        // uses no CPU.
        if (joinable && !pool_) pool_ = std::make_unique<Eigen::ThreadPool>(threads_ - 1, false);
        for (int helper = 1; helper < threads; ++helper) pool_->Schedule([joinable] { joinable->help(); });
        work();
        cpu::finishStreaming();
        if (joinable) joinable->close();
    }

private:
    int threads_;
    std::unique_ptr<Eigen::ThreadPool> pool_;
};

} // namespace

std::unique_ptr<Backend> makeCpuBackend(int threads) {
    return std::make_unique<CpuBackend>(threads);
}

} // namespace loupe
