#pragma once

#include "engine/graph/history.h"
#include "engine/runtime/file_cache.h"
#include "engine/runtime/placement.h"
#include "engine/runtime/result_cache.h"

namespace loupe {

/// One pass of the executor over an experiment.
class Run {
public:
    Run(const RunRequest& request, std::stop_token stop, FileCache& files, Backends& backends,
        ResultCache& cache)
        : request_(request), stop_(std::move(stop)), files_(files), backends_(backends), cache_(cache) {}

    /// Throws DeviceFault if a result cannot be read back from the device.
    RunResult execute();

private:
    void planOutputs();
    /// Reports a failure of `work` as that name's own.
    void attempt(const std::string& name, const std::function<void()>& work);
    void load(const Input& input);
    void runStep(const Step& step);
    /// Every result lives until the run ends, so they share the memory budget.
    void requireRoomFor(std::size_t bytes) const;
    std::string fingerprintOf(const StepRun& run, const Placement& placement,
                              const std::vector<const Step*>& path) const;
    /// Where it was placed, or on the host if the device fails.
    ResultCache::Entry computeAnywhere(const StepRun& run, const TensorSpec& result,
                                       const Placement& placement, const std::vector<const Step*>& path);
    ResultCache::Entry compute(const StepRun& run, const TensorSpec& result, const Placement& placement,
                               const std::vector<const Step*>& path);
    void publish(const std::string& name, const std::string& fingerprint, const ResultCache::Entry& entry,
                 bool cached);
    void collect(Launcher::Record& record, const std::string& step);
    void deliver(const Reference& reference);
    /// Throws Error if whatever makes it has failed.
    const Tensor& tensorAt(const Reference& reference) const;

    const RunRequest& request_;
    std::stop_token stop_;
    FileCache& files_;
    Backends& backends_;
    ResultCache& cache_;

    std::map<std::string, std::set<std::string>> wantedOutputs_;
    /// An input has only outputs.
    std::map<std::string, StepRun> done_;
    /// For each failed name, the one that failed first.
    std::map<std::string, std::string> causes_;
    /// The results' memory, of which several may share one block.
    std::set<const void*> held_;
    std::size_t heldBytes_ = 0;
    RunResult result_;
};

} // namespace loupe
