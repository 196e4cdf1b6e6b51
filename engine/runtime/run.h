#pragma once

#include "engine/graph/history.h"
#include "engine/runtime/plan.h"
#include "engine/runtime/session.h"

namespace loupe {

/// One pass over what a request needs. Each step is checked and looked up from its sources' summaries alone,
/// so tensors are touched only where something has to be computed or delivered.
class Run {
public:
    /// `retention` is for the inputs and the wanted results. Every other result is intermediate.
    Run(const RunRequest& request, std::stop_token stop, Session& session, Retention retention);

    /// Throws DeviceFault if a result cannot be read back from the device.
    RunResult execute();

private:
    /// What the run knows so far about one node of the plan.
    struct State {
        std::string fingerprint;
        std::shared_ptr<const ResultSummary> summary;
        /// It is empty until something needs the values, and again after their last reader.
        Tensors tensors;
        /// If the node failed, this names the one that failed first.
        std::optional<std::string> failedAt;
        Attributes attrs;
        TensorSpec inferred;
        std::optional<Placement> placement;
    };

    /// Reports a failure as the node's own.
    void visit(std::size_t place);
    void load(std::size_t place);
    void prepareStep(std::size_t place);
    /// Returns an earlier node's tensor on the host, and computes it again if it has been dropped.
    Tensor valuesAt(const Reference& reference);
    Tensor toHost(std::size_t place, const std::string& output, const Reference& reference);
    std::string fingerprintOf(std::size_t place) const;
    /// Takes what the cache has for the node, if that includes every output that the plan reads.
    void takeFromCache(std::size_t place);
    /// Computes the step, after any sources whose tensors the cache has dropped.
    void computeWithSources(std::size_t goal);
    void computeOne(std::size_t place);
    /// With `timed`, which is an earlier run of the same step, this one counts as explaining it.
    void compute(std::size_t place, const std::set<std::string>& outputs, const ResultSummary* timed);
    StepRun runOf(std::size_t place) const;
    Retention retentionOf(std::size_t place) const;
    void hold(std::size_t place, Tensors tensors);
    void releaseIfUnread(std::size_t place);
    void requireRoomFor(std::size_t bytes) const;
    void publish(std::size_t place, bool cached);
    void collect(Launcher::Record& record, const std::string& step);
    void deliver(const Reference& reference);
    /// Waits for the device, if nothing has yet, and adds its times to the reports and the trace.
    void addDeviceTimes();
    /// Returns the node and its output that a reference means. Throws Error if there is none, or it has
    /// failed.
    std::pair<std::size_t, std::string> resolve(const Reference& reference) const;

    const RunRequest& request_;
    const std::stop_token stop_;
    Session& session_;
    const Retention retention_;
    const std::shared_ptr<Backend> cpu_;
    const Plan plan_;
    std::vector<State> states_;
    std::size_t current_ = 0;
    /// Several results may share one block of memory, so the holders of each are counted.
    std::map<const void*, int> holders_;
    std::size_t heldBytes_ = 0;
    /// It is set once a step that is placed there has run.
    Backend* device_ = nullptr;
    RunResult result_;
};

} // namespace loupe
