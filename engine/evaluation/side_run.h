#pragma once

#include <mutex>
#include <set>

#include "engine/analysis/compare/compare_target.h"
#include "engine/dataset/class_table.h"
#include "engine/evaluation/checkpoint.h"
#include "engine/evaluation/image_inputs.h"
#include "engine/evaluation/image_output.h"

namespace loupe::evaluation {

/// Runs one variant of an experiment on image after image, and remembers what still holds when it changes.
/// Several threads may run images at once.
class SideRun {
public:
    struct Task {
        Experiment experiment;
        RunSettings settings;
        Reference result;
        /// Its ranges are each image's own, so it is applied to each.
        std::optional<CompareTarget> precision;
        bool tracesCandidates = true;
        /// Checkpoints may take this many bytes in all.
        std::size_t roomForCheckpoints = 0;
    };

    /// Forgets whatever the new task outdates. It looks at the disk.
    void turnTo(Task task, std::shared_ptr<const Truth> truth, std::shared_ptr<const ImageInputs> inputs);
    const Task& task() const { return task_; }

    bool isDone(std::size_t image) const;
    /// Returns whether it can do the image without the steps up to the network.
    bool canResume(std::size_t image) const;
    /// An image that fails has its error as its output. Throws Cancelled.
    void run(std::size_t image, const Executor& executor, int threads, const std::stop_token& stop);

    Outputs outputs() const;
    /// Counts the runs of a network since the task was set.
    Index networkRuns() const { return networkRuns_; }

private:
    std::string keyOf(Experiment experiment) const;
    ImageOutput outputFor(std::size_t image, const Executor& executor, int threads,
                          const std::stop_token& stop);
    void noteWhereItRan(const Experiment& experiment, const RunResult& run);

    Task task_;
    std::shared_ptr<const Truth> truth_;
    std::shared_ptr<const ImageInputs> inputs_;
    std::optional<Tail> tail_;
    std::string key_, headKey_;

    mutable std::mutex mutex_;
    Outputs outputs_;
    ClassTable classes_;
    /// These say where steps ran.
    std::set<std::string> places_;
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints_;
    std::size_t checkpointBytes_ = 0;
    Index networkRuns_ = 0;
};

} // namespace loupe::evaluation
