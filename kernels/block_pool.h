#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

namespace loupe {

/// Keeps large blocks of memory for the next result of about their size, since faulting in fresh pages costs
/// more than most kernels do. Any thread may use it.
class BlockPool {
public:
    struct Block {
        void* handle = nullptr;
        std::size_t capacity = 0;
    };

    /// Idle blocks take up to `idleLimit` bytes, and the oldest go first. One larger block may stay alone.
    BlockPool(std::size_t idleLimit, std::function<void(void* handle)> release)
        : idleLimit_(idleLimit), release_(std::move(release)) {}
    ~BlockPool() { clear(); }

    /// Returns an idle block that holds `bytes` with little to spare, or else a block with a null handle.
    Block take(std::size_t bytes);
    void give(Block block);
    void clear() { trim(0, 0); }

    std::size_t idleBytes() const;

private:
    void trim(std::size_t limit, std::size_t newestSpared);

    const std::size_t idleLimit_;
    const std::function<void(void*)> release_;
    mutable std::mutex mutex_;
    std::vector<Block> idle_; ///< The oldest comes first.
    std::size_t idleBytes_ = 0;
};

} // namespace loupe
