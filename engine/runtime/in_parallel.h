#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

namespace loupe {

/// Calls `work(worker, item)` for each of `count` items, in order, on up to `workers` new threads. The first
/// exception keeps further items from starting, and is thrown again here.
inline void inParallel(std::size_t count, int workers, const std::function<void(int, std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto takeItems = [&](int worker) {
        try {
            for (std::size_t item = next++; item < count && !failed; item = next++) work(worker, item);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> threads;
        for (int worker = 0; worker < workers && static_cast<std::size_t>(worker) < count; ++worker)
            threads.emplace_back(takeItems, worker);
    }
    if (failure) std::rethrow_exception(failure);
}

} // namespace loupe
