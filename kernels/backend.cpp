#include "kernels/backend.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "kernels/error.h"

namespace loupe {
namespace {

constexpr Index tileBytes = 128 << 10;

} // namespace

std::unique_ptr<Backend> makeReferenceBackend() {
    return std::make_unique<Backend>(BackendKind::Reference);
}

void Context::forTiles(Index count, Index bytesPerItem, const std::function<void(Index, Index)>& tile) const {
    if (count == 0) return;
    const Index tileItems = std::max<Index>(1, tileBytes / std::max<Index>(1, bytesPerItem));
    const Index tiles = divideUp(count, tileItems);

    std::atomic<Index> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    backend.runOnThreads(static_cast<int>(std::min<Index>(tiles, backend.threadCount())), [&] {
        try {
            for (Index index = next++; index < tiles && !failed; index = next++) {
                throwIfCancelled(stop);
                tile(index * tileItems, std::min(count, (index + 1) * tileItems));
            }
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    });
    if (failure) std::rethrow_exception(failure);
}

void Context::waitForDevice(std::string what) const {
    if (!backend.hasUnfinished()) return;
    const Clock::time_point start = Clock::now();
    backend.finish();
    record(SpanKind::Wait, std::move(what), start);
}

void Context::record(SpanKind kind, std::string name, Clock::time_point start, std::size_t bytes) const {
    if (trace) trace->push_back({kind, std::move(name), {}, false, start, Clock::now(), bytes});
}

} // namespace loupe
