#include "engine/runtime/executor.h"

#include "engine/runtime/run.h"
#include "engine/ui_thread.h"
#include "kernels/device_fault.h"

namespace loupe {

// In this order, because cached tensors may live on a backend's device.
struct Executor::State {
    std::shared_ptr<FileCache> files;
    Backends backends;
    ResultCache cache;
};

Executor::Executor(std::shared_ptr<FileCache> files, std::size_t cacheBytes)
    : state_(
          new State{files ? std::move(files) : std::make_shared<FileCache>(), {}, ResultCache(cacheBytes)}) {}

Executor::~Executor() = default;

RunResult Executor::run(const RunRequest& request, const std::stop_token& stop) {
    warnIfUiThread("Executor::run");
    validate(request.experiment);
    // A drag cancels run after run, so the budget must hold for those too.
    struct Trim {
        ResultCache& cache;
        ~Trim() { cache.trim(); }
    } const trim{state_->cache};
    const auto execute = [&] {
        return Run(request, stop, *state_->files, state_->backends, state_->cache).execute();
    };
    try {
        return execute();
    } catch (const DeviceFault& fault) {
        // What the device holds is lost, so it is computed again on the host.
        state_->backends.abandon(request.settings.device, fault.what());
        forgetResults();
        return execute();
    }
}

void Executor::forgetResults() {
    state_->cache.dropSteps();
}

std::size_t Executor::cachedBytes() const {
    return state_->cache.bytes();
}

} // namespace loupe
