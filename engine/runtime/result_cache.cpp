#include "engine/runtime/result_cache.h"

#include <algorithm>
#include <ranges>

namespace loupe {
namespace {

/// The bookkeeping counts too, or tiny results would pile up without limit.
constexpr std::size_t summaryBytes = 1024;
constexpr std::size_t largeBytes = std::size_t{4} << 20;

std::size_t bytesOf(const Tensors& tensors) {
    std::size_t bytes = summaryBytes;
    for (const auto& [name, tensor] : tensors) bytes += tensor.buffer().bytes();
    return bytes;
}

} // namespace

ResultCache::Entry ResultCache::find(const std::string& fingerprint, Retention retention) {
    const std::lock_guard lock(mutex_);
    const SlotIterator position = slots_.find(fingerprint);
    if (position == slots_.end()) return {};
    const Slot& slot = position->second;
    unshelve(position);
    shelve(position,
           slot.entry.tensors.empty() ? Retention::SummaryOnly : std::max(slot.retention, retention));
    return slot.entry;
}

void ResultCache::store(const std::string& fingerprint, Entry entry, Retention retention) {
    const std::lock_guard lock(mutex_);
    const auto [position, isNew] = slots_.try_emplace(fingerprint);
    Slot& slot = position->second;
    if (!isNew) unshelve(position);
    slot.bytes = bytesOf(entry.tensors);
    slot.entry = std::move(entry);
    shelve(position, std::max(slot.retention, retention));
    if (slot.bytes >= largeBytes) dropSuperseded(slot);
    makeRoom();
}

void ResultCache::countMirrors(const std::string& fingerprint) {
    const std::lock_guard lock(mutex_);
    const SlotIterator position = slots_.find(fingerprint);
    if (position == slots_.end()) return;
    Slot& slot = position->second;
    unshelve(position);
    slot.bytes = bytesOf(slot.entry.tensors);
    for (const auto& [name, tensor] : slot.entry.tensors) slot.bytes += tensor.mirror().bytes();
    shelve(position, slot.retention);
    makeRoom();
}

void ResultCache::dropSteps() {
    const std::lock_guard lock(mutex_);
    for (SlotIterator position = slots_.begin(); position != slots_.end();) {
        if (position->second.entry.summary->isInput) {
            ++position;
        } else {
            unshelve(position);
            position = slots_.erase(position);
        }
    }
}

void ResultCache::clear() {
    const std::lock_guard lock(mutex_);
    shelves_ = {};
    slots_.clear();
}

std::size_t ResultCache::bytes() const {
    const std::lock_guard lock(mutex_);
    return heldBytes();
}

std::size_t ResultCache::heldBytes() const {
    return shelves_[0].bytes + shelves_[1].bytes + shelves_[2].bytes;
}

void ResultCache::shelve(SlotIterator position, Retention retention) {
    Slot& slot = position->second;
    slot.retention = retention;
    slot.lastUse = ++clock_;
    shelf(retention).oldestFirst[slot.lastUse] = position;
    if (slot.bytes >= largeBytes) shelf(retention).largeOldestFirst[slot.lastUse] = position;
    shelf(retention).bytes += slot.bytes;
}

void ResultCache::unshelve(SlotIterator position) {
    const Slot& slot = position->second;
    shelf(slot.retention).oldestFirst.erase(slot.lastUse);
    shelf(slot.retention).largeOldestFirst.erase(slot.lastUse);
    shelf(slot.retention).bytes -= slot.bytes;
}

void ResultCache::dropTensors(SlotIterator position) {
    unshelve(position);
    // An input's summary holds its whole file.
    if (position->second.entry.summary->isInput) return static_cast<void>(slots_.erase(position));
    position->second.entry.tensors.clear();
    position->second.bytes = summaryBytes;
    shelve(position, Retention::SummaryOnly);
}

/// A drag would otherwise fill the budget with results that nobody returns to, and touching new memory costs
/// more than computing them.
void ResultCache::dropSuperseded(const Slot& newest) {
    constexpr std::size_t versionsKept = 2;
    std::vector<SlotIterator> versions;
    for (const auto& [lastUse, position] : shelf(newest.retention).largeOldestFirst) {
        if (position->second.entry.summary->maker == newest.entry.summary->maker)
            versions.push_back(position);
    }
    for (std::size_t i = 0; i + versionsKept < versions.size(); ++i) dropTensors(versions[i]);
}

void ResultCache::makeRoom() {
    const Shelf& summaries = shelf(Retention::SummaryOnly);
    const Shelf& intermediate = shelf(Retention::Intermediate);
    const Shelf& wanted = shelf(Retention::Wanted);
    // A long chain would fill the whole budget with stages that nobody looks at. Large ones go first, so that
    // a small result which was dear to compute outlasts them. The newest stays, as the next run may start
    // there.
    while (intermediate.bytes > budget_ / 4 && intermediate.oldestFirst.size() > 1) {
        const auto& large = intermediate.largeOldestFirst;
        dropTensors((large.size() > 1 ? large : intermediate.oldestFirst).begin()->second);
    }
    while (true) {
        const bool isOver = heldBytes() > budget_;
        if (summaries.bytes > budget_ / 32) {
            const SlotIterator oldest = summaries.oldestFirst.begin()->second;
            unshelve(oldest);
            slots_.erase(oldest);
        } else if (isOver) {
            const auto oldestUse = [](const Shelf& each) {
                return each.oldestFirst.empty() ? UINT64_MAX : each.oldestFirst.begin()->first;
            };
            dropTensors((oldestUse(intermediate) < oldestUse(wanted) ? intermediate : wanted)
                            .oldestFirst.begin()
                            ->second);
        } else {
            return;
        }
    }
}

} // namespace loupe
