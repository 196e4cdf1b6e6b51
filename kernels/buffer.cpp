#include "kernels/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "kernels/block_pool.h"
#include "kernels/container_limits.h"
#include "kernels/error.h"

namespace loupe {
namespace {

constexpr std::size_t cacheLine = 64;
constexpr std::size_t hugePage = std::size_t{2} << 20;
constexpr std::size_t idleLimit = std::size_t{256} << 20;
constexpr std::size_t smallestPooled = 128 << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr bool isSanitized = true;
#else
constexpr bool isSanitized = false;
#endif

BlockPool& pool() {
    // The pool is never destroyed, since static tensors may outlive it.
    static BlockPool& blocks = *new BlockPool(idleLimit, std::free);
    return blocks;
}

void* allocateFresh(std::size_t bytes) {
    // Large blocks ask for huge pages, since faulting in small ones costs more than most kernels do.
    const bool large = bytes >= hugePage;
    if (large) bytes = (bytes + hugePage - 1) / hugePage * hugePage;
    const std::size_t alignment = large ? hugePage : cacheLine;
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) {
        pool().clear();
        if (posix_memalign(&memory, alignment, bytes) != 0) fail("out of memory for {} MiB", bytes >> 20);
    }
    if (large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

/// Aligns within a plain block. glibc 2.36's posix_memalign needs a larger hole than the one it leaves when
/// freed, so with it scratch space is not reused and the heap grows with every run.
std::shared_ptr<void> allocateSmall(std::size_t bytes) {
    std::size_t room = bytes + cacheLine - 1;
    const auto block = std::make_shared_for_overwrite<std::byte[]>(room);
    void* start = block.get();
    return {block, std::align(cacheLine, bytes, start, room)};
}

std::shared_ptr<void> allocateShared(std::size_t bytes) {
    // The sanitizer has to see each block's true size and lifetime.
    if (isSanitized) return {allocateFresh(bytes), std::free};
    if (bytes < smallestPooled) return allocateSmall(bytes);
    BlockPool::Block block = pool().take(bytes);
    if (!block.handle) block = {allocateFresh(bytes), bytes};
    return {block.handle, [block](void*) { pool().give(block); }};
}

std::size_t chooseBudget() {
    const char* given = std::getenv("TENSORLOUPE_MEMORY_MIB");
    const std::size_t installed = std::size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    if (!given || !*given) return std::min(installed, containerLimits().bytes.value_or(installed)) / 2;
    const char* end = given + std::strlen(given);
    std::uint32_t mebibytes = 0;
    if (std::from_chars(given, end, mebibytes).ptr != end || mebibytes == 0)
        fail("TENSORLOUPE_MEMORY_MIB must be a whole number of MiB from 1 up, got \"{}\"", given);
    return std::size_t{mebibytes} << 20;
}

} // namespace

std::size_t memoryBudget() {
    static const std::size_t budget = chooseBudget();
    return budget;
}

Buffer Buffer::allocate(std::size_t bytes) {
    if (bytes > memoryBudget()) {
        fail("{} MiB is over the memory budget of {} MiB", bytes >> 20, memoryBudget() >> 20);
    }
    return allocateOutsideBudget(bytes);
}

Buffer Buffer::allocateOutsideBudget(std::size_t bytes) {
    Buffer buffer(allocateShared(bytes + slack), bytes, nullptr);
    std::memset(buffer.as<char>() + bytes, 0, slack);
    return buffer;
}

Buffer Buffer::zeros(std::size_t bytes) {
    Buffer buffer = allocate(bytes);
    std::memset(buffer.data(), 0, bytes);
    return buffer;
}

Buffer Buffer::keepingAlive(std::shared_ptr<const void> owner) const {
    auto both = std::make_shared<std::pair<Buffer, std::shared_ptr<const void>>>(*this, std::move(owner));
    return {std::shared_ptr<void>(both, data()), bytes_, device_};
}

} // namespace loupe
