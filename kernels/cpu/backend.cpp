#include "kernels/backend.h"

#include <unsupported/Eigen/CXX11/ThreadPool>

namespace loupe {
namespace {

class CpuBackend : public Backend {
public:
    explicit CpuBackend(int threads) : Backend(BackendKind::Cpu), threads_(threads) {}

    int threadCount() const override { return threads_; }

    void runOnThreads(int threads, const std::function<void()>& work) override {
        if (threads <= 1) return work();
        // Started here, the pool inherits the caller's priority. It does not spin, so an idle window is idle.
        if (!pool_) pool_ = std::make_unique<Eigen::ThreadPool>(threads_ - 1, false);

        Eigen::Barrier helpersDone(threads - 1);
        for (int helper = 1; helper < threads; ++helper) {
            pool_->Schedule([&] {
                work();
                helpersDone.Notify();
            });
        }
        work();
        helpersDone.Wait();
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
