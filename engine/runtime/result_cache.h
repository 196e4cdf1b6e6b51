#pragma once

#include <array>
#include <map>
#include <mutex>

#include "engine/op_api/call.h"
#include "engine/runtime/run_result.h"

namespace loupe {

/// What an input or a step gave, without the values. It is enough to check and to position the steps that
/// follow.
struct ResultSummary {
    struct Output {
        TensorSpec spec;
        bool onHost = true;
    };
    /// The main output has an empty name.
    std::map<std::string, Output, std::less<>> outputs;
    Report report;
    std::vector<Finding> findings;
    /// It names the input or step that first gave it.
    std::string maker;
    bool isInput = false;
    /// The time of these is not yet in the report.
    std::vector<QueuedKernel> queued, queuedForExplaining;
    /// The report's time includes no output that is only looked at.
    bool isTimedAlone = false;
};

/// How long the cache tries to keep a result.
enum class Retention {
    /// The tensors have been dropped.
    SummaryOnly,
    /// It was only a stage on the way to something else, or a trial.
    Intermediate,
    Wanted,
};

/// Keeps the results of inputs and steps by fingerprint, within a budget of bytes. Any thread may use it.
class ResultCache {
public:
    struct Entry {
        std::shared_ptr<const ResultSummary> summary;
        /// It is empty once the tensors have been dropped.
        Tensors tensors;
    };

    explicit ResultCache(std::size_t budget) : budget_(budget) {}

    /// Marks the entry as just used, and raises its retention. It has no summary if there is none.
    Entry find(const std::string& fingerprint, Retention retention);
    /// Makes room by dropping older versions of the same step, then intermediate results past their share,
    /// and then whatever was used longest ago.
    void store(const std::string& fingerprint, Entry entry, Retention retention);
    /// Counts the copies that the entry's tensors have across the bus. The caller has the device turn.
    void countMirrors(const std::string& fingerprint);
    void dropSteps();
    void clear();
    std::size_t bytes() const;

private:
    struct Slot {
        Entry entry;
        Retention retention = Retention::SummaryOnly;
        std::size_t bytes = 0;
        std::uint64_t lastUse = 0;
    };
    using SlotIterator = std::map<std::string, Slot>::iterator;
    /// The slots of one retention.
    struct Shelf {
        std::map<std::uint64_t, SlotIterator> oldestFirst;
        std::map<std::uint64_t, SlotIterator> largeOldestFirst;
        std::size_t bytes = 0;
    };

    Shelf& shelf(Retention retention) { return shelves_[static_cast<std::size_t>(retention)]; }
    std::size_t heldBytes() const;
    void shelve(SlotIterator position, Retention retention);
    void unshelve(SlotIterator position);
    void dropTensors(SlotIterator position);
    void dropSuperseded(const Slot& newest);
    void makeRoom();

    const std::size_t budget_;
    mutable std::mutex mutex_;
    std::uint64_t clock_ = 0;
    std::map<std::string, Slot> slots_;
    std::array<Shelf, 3> shelves_;
};

} // namespace loupe
