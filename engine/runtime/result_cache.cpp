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
    const Place place = slots_.find(fingerprint);
    if (place == slots_.end()) return {};
    const Slot& slot = place->second;
    unshelve(place);
    shelve(place, slot.entry.tensors.empty() ? Retention::SummaryOnly : std::max(slot.retention, retention));
    return slot.entry;
}

void ResultCache::store(const std::string& fingerprint, Entry entry, Retention retention) {
    const std::lock_guard lock(mutex_);
    const auto [place, isNew] = slots_.try_emplace(fingerprint);
    Slot& slot = place->second;
    if (!isNew) unshelve(place);
    slot.bytes = bytesOf(entry.tensors);
    slot.entry = std::move(entry);
    shelve(place, std::max(slot.retention, retention));
    if (slot.bytes >= largeBytes) dropSuperseded(slot);
    makeRoom();
}

void ResultCache::countMirrors(const std::string& fingerprint) {
    const std::lock_guard lock(mutex_);
    const Place place = slots_.find(fingerprint);
    if (place == slots_.end()) return;
    Slot& slot = place->second;
    unshelve(place);
    slot.bytes = bytesOf(slot.entry.tensors);
    for (const auto& [name, tensor] : slot.entry.tensors) slot.bytes += tensor.mirror().bytes();
    shelve(place, slot.retention);
    makeRoom();
}

void ResultCache::dropSteps() {
    const std::lock_guard lock(mutex_);
    for (Place place = slots_.begin(); place != slots_.end();) {
        if (place->second.entry.summary->isInput) {
            ++place;
        } else {
            unshelve(place);
            place = slots_.erase(place);
        }
    }
}

std::size_t ResultCache::bytes() const {
    const std::lock_guard lock(mutex_);
    return heldBytes();
}

std::size_t ResultCache::heldBytes() const {
    return shelves_[0].bytes + shelves_[1].bytes + shelves_[2].bytes;
}

void ResultCache::shelve(Place place, Retention retention) {
    Slot& slot = place->second;
    slot.retention = retention;
    slot.lastUse = ++clock_;
    shelf(retention).oldestFirst[slot.lastUse] = place;
    if (slot.bytes >= largeBytes) shelf(retention).largeOldestFirst[slot.lastUse] = place;
    shelf(retention).bytes += slot.bytes;
}

void ResultCache::unshelve(Place place) {
    const Slot& slot = place->second;
    shelf(slot.retention).oldestFirst.erase(slot.lastUse);
    shelf(slot.retention).largeOldestFirst.erase(slot.lastUse);
    shelf(slot.retention).bytes -= slot.bytes;
}

void ResultCache::dropTensors(Place place) {
    unshelve(place);
    // An input's summary holds its whole file.
    if (place->second.entry.summary->isInput) return static_cast<void>(slots_.erase(place));
    place->second.entry.tensors.clear();
    place->second.bytes = summaryBytes;
    shelve(place, Retention::SummaryOnly);
}

/// A drag would otherwise fill the budget with results that nobody returns to, and touching new memory costs
/// more than computing them.
void ResultCache::dropSuperseded(const Slot& newest) {
    constexpr std::size_t versionsKept = 2;
    std::vector<Place> versions;
    for (const auto& [lastUse, place] : shelf(newest.retention).largeOldestFirst) {
        if (place->second.entry.summary->maker == newest.entry.summary->maker) versions.push_back(place);
    }
    for (std::size_t i = 0; i + versionsKept < versions.size(); ++i) dropTensors(versions[i]);
}

void ResultCache::makeRoom() {
    const Shelf& summaries = shelf(Retention::SummaryOnly);
    const Shelf& passing = shelf(Retention::Passing);
    const Shelf& wanted = shelf(Retention::Wanted);
    // A long chain would fill the whole budget with stages that nobody looks at. Large ones go first, so that
    // a small result which was dear to compute outlasts them. The newest stays, as the next run may start
    // there.
    while (passing.bytes > budget_ / 4 && passing.oldestFirst.size() > 1) {
        const auto& large = passing.largeOldestFirst;
        dropTensors((large.size() > 1 ? large : passing.oldestFirst).begin()->second);
    }
    while (true) {
        const bool isOver = heldBytes() > budget_;
        if (summaries.bytes > budget_ / 32) {
            const Place oldest = summaries.oldestFirst.begin()->second;
            unshelve(oldest);
            slots_.erase(oldest);
        } else if (isOver) {
            const auto oldestUse = [](const Shelf& each) {
                return each.oldestFirst.empty() ? UINT64_MAX : each.oldestFirst.begin()->first;
            };
            dropTensors(
                (oldestUse(passing) < oldestUse(wanted) ? passing : wanted).oldestFirst.begin()->second);
        } else {
            return;
        }
    }
}

} // namespace loupe
