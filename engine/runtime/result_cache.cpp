#include "engine/runtime/result_cache.h"

#include <xxhash.h>

#include <algorithm>

namespace loupe {
namespace {

std::string hashOf(const void* data, std::size_t bytes) {
    const XXH128_hash_t hash = XXH3_128bits(data, bytes);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::size_t bytesOf(const ResultCache::Entry& entry) {
    // The bookkeeping counts too, or tiny results would pile up without limit.
    std::size_t bytes = 1024;
    for (const auto& [name, tensor] : entry.outputs)
        bytes += tensor.buffer().bytes() + tensor.mirror().bytes();
    return bytes;
}

} // namespace

Fingerprint& Fingerprint::add(std::string_view part) {
    text_ += fmt::format("{}:{}", part.size(), part);
    return *this;
}

Fingerprint& Fingerprint::add(const Tensor& tensor) {
    add(specText(tensor.spec()));
    if (tensor.dtype() != DType::String) return add(hashOf(tensor.data(), tensor.buffer().bytes()));
    for (const std::string_view text : tensor.values<std::string_view>()) add(text);
    return *this;
}

std::string Fingerprint::finish() const {
    return hashOf(text_.data(), text_.size());
}

const ResultCache::Entry* ResultCache::find(const std::string& fingerprint) {
    const auto found = slots_.find(fingerprint);
    if (found == slots_.end()) return nullptr;
    found->second.lastUse = ++clock_;
    return &found->second.entry;
}

const ResultCache::Entry& ResultCache::store(const std::string& fingerprint, Entry entry) {
    return slots_.insert_or_assign(fingerprint, Slot{std::move(entry), ++clock_}).first->second.entry;
}

/// A drag would otherwise fill the budget with results that nobody returns to, and touching new memory costs
/// more than computing them.
void ResultCache::dropSuperseded() {
    constexpr std::size_t largeBytes = std::size_t{4} << 20;
    constexpr int versionsKept = 2;
    std::vector<decltype(slots_)::iterator> newestFirst;
    for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
        if (!slot->second.entry.isInput && bytesOf(slot->second.entry) >= largeBytes)
            newestFirst.push_back(slot);
    }
    std::ranges::sort(newestFirst, std::greater{}, [](auto slot) { return slot->second.lastUse; });
    std::map<std::string, int> versions;
    for (const auto slot : newestFirst) {
        if (++versions[slot->second.entry.maker] > versionsKept) slots_.erase(slot);
    }
}

void ResultCache::trim() {
    dropSuperseded();
    std::size_t held = bytes();
    if (held <= budget_) return;
    std::vector<decltype(slots_)::iterator> oldestFirst;
    for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) oldestFirst.push_back(slot);
    std::ranges::sort(oldestFirst, {}, [](auto slot) { return slot->second.lastUse; });
    for (auto slot = oldestFirst.begin(); held > budget_; ++slot) {
        held -= bytesOf((*slot)->second.entry);
        slots_.erase(*slot);
    }
}

void ResultCache::dropSteps() {
    std::erase_if(slots_, [](const auto& slot) { return !slot.second.entry.isInput; });
}

std::size_t ResultCache::bytes() const {
    std::size_t total = 0;
    for (const auto& [fingerprint, slot] : slots_) total += bytesOf(slot.entry);
    return total;
}

} // namespace loupe
