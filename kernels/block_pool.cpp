#include "kernels/block_pool.h"

namespace loupe {

BlockPool::Block BlockPool::take(std::size_t bytes) {
    {
        const std::lock_guard lock(mutex_);
        // The newest is the likeliest to be in the processor's cache.
        for (auto place = std::ssize(idle_) - 1; place >= 0; --place) {
            const Block found = idle_[place];
            if (found.capacity < bytes || found.capacity > bytes + bytes / 8) continue;
            idle_.erase(idle_.begin() + place);
            idleBytes_ -= found.capacity;
            return found;
        }
    }
    if (bytes > idleLimit_ / 8) trim(idleLimit_, 0);
    return {};
}

void BlockPool::give(Block block) {
    {
        const std::lock_guard lock(mutex_);
        idle_.push_back(block);
        idleBytes_ += block.capacity;
    }
    trim(idleLimit_, 1);
}

std::size_t BlockPool::idleBytes() const {
    const std::lock_guard lock(mutex_);
    return idleBytes_;
}

void BlockPool::trim(std::size_t limit, std::size_t newestSpared) {
    std::unique_lock lock(mutex_);
    while (idleBytes_ > limit && idle_.size() > newestSpared) {
        const Block oldest = idle_.front();
        idle_.erase(idle_.begin());
        idleBytes_ -= oldest.capacity;
        // Unmapping is slow, and other threads need not wait for it.
        lock.unlock();
        release_(oldest.handle);
        lock.lock();
    }
}

} // namespace loupe
