#pragma once

#include <map>

#include "engine/op_api/call.h"
#include "engine/runtime/run_result.h"

namespace loupe {

/// Builds a cache key from everything that a result depends on.
class Fingerprint {
public:
    Fingerprint& add(std::string_view part);
    Fingerprint& add(const Tensor& tensor);
    std::string finish() const;

private:
    std::string text_;
};

/// The outputs of inputs and steps by fingerprint, within a budget of bytes.
class ResultCache {
public:
    struct Entry {
        Tensors outputs;
        Report report;
        std::vector<Finding> findings;
        bool isInput = false;
        /// The step that made it.
        std::string maker;
    };

    explicit ResultCache(std::size_t budget) : budget_(budget) {}

    const Entry* find(const std::string& fingerprint);
    const Entry& store(const std::string& fingerprint, Entry entry);

    /// Drops what was used longest ago, until the rest fits. Called between runs.
    void trim();
    void dropSteps();
    /// Copies on a device count too.
    std::size_t bytes() const;

private:
    void dropSuperseded();

    struct Slot {
        Entry entry;
        std::uint64_t lastUse = 0;
    };

    std::size_t budget_;
    std::uint64_t clock_ = 0;
    std::map<std::string, Slot> slots_;
};

} // namespace loupe
