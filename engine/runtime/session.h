#pragma once

#include "engine/network/networks.h"
#include "engine/runtime/backends.h"
#include "engine/runtime/file_cache.h"
#include "engine/runtime/latest_worker.h"
#include "engine/runtime/result_cache.h"

namespace loupe {

/// Owns all that outlives a run: loaded files, results, backends and threads. A window or a command has one,
/// so whatever any of its workers has computed serves the others too. Any thread may use it.
class Session {
public:
    static constexpr std::size_t defaultCacheBytes = std::size_t{1} << 30;

    explicit Session(std::size_t cacheBytes = defaultCacheBytes) : results_(cacheBytes) {}

    FileCache& files() { return files_; }
    Backends& backends() { return backends_; }
    Networks& networks() { return networks_; }
    ResultCache& results() { return results_; }
    /// A worker holds a thread only while it has a job.
    std::unique_ptr<LatestWorker> lendWorker(std::chrono::milliseconds grace = LatestWorker::defaultGrace) {
        return std::make_unique<LatestWorker>(workers_, grace);
    }

private:
    FileCache files_;
    Networks networks_;
    /// It comes before the results, since some of those live on its devices.
    Backends backends_;
    ResultCache results_;
    std::shared_ptr<WorkerPool> workers_ = std::make_shared<WorkerPool>();
};

} // namespace loupe
