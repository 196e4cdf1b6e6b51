#pragma once

#include <functional>
#include <stop_token>

#include "engine/runtime/run_result.h"

namespace loupe {

class FileCache;

struct RunSettings {
    /// "reference", "cpu" or "opencl".
    std::string backend = "cpu";
    /// A place in findDevices().
    int device = 0;
    /// Under opencl, a step whose inputs are on the host and no larger than this runs on cpu. 0 is off.
    Index forward = 128;
    /// 0 for all available.
    int threads = 0;

    bool operator==(const RunSettings&) const = default;
};

struct RunRequest {
    Experiment experiment;
    RunSettings settings;
    /// What to bring to the host. Extra outputs are computed only if they are here or a step reads them.
    std::vector<Reference> wanted;
    /// Called on the executor's thread as each input or step starts.
    std::function<void(const std::string& name)> onStart;
    /// Called on that thread while a file loads, with the fraction done.
    std::function<void(double)> onProgress;
    /// Called on that thread just before each kernel.
    std::function<void(std::string_view kernel)> onKernel;
};

/// Runs experiments, keeping results so that an edit recomputes only what follows it.
/// It owns the backends and their queues, so one thread at a time uses it, and never the UI thread.
class Executor {
public:
    static constexpr std::size_t defaultCacheBytes = std::size_t{1} << 30;

    /// Sharing `files` lets another thread load a file ahead of the run that needs it.
    explicit Executor(std::shared_ptr<FileCache> files = nullptr, std::size_t cacheBytes = defaultCacheBytes);
    ~Executor();

    /// Runs every step. One that fails is reported, and stops only those that depend on it.
    /// With no usable OpenCL device, steps run on cpu and their reports say why. Throws Cancelled.
    RunResult run(const RunRequest& request, const std::stop_token& stop = {});

    /// Drops the results of steps. Loaded inputs stay.
    void forgetResults();
    std::size_t cachedBytes() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace loupe
