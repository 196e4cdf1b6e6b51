#include "kernels/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "kernels/error.h"

namespace loupe {
namespace {

constexpr std::size_t cacheLine = 64;
constexpr std::size_t hugePage = std::size_t{2} << 20;

} // namespace

std::size_t memoryBudget() {
    static const std::size_t budget = std::size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
    return budget;
}

Buffer Buffer::allocate(std::size_t bytes) {
    if (bytes > memoryBudget()) {
        fail("{} MiB is over the memory budget of {} MiB", bytes >> 20, memoryBudget() >> 20);
    }
    // Faulting in small pages costs more than most kernels do.
    const bool large = bytes >= 2 * hugePage;
    void* memory = nullptr;
    if (posix_memalign(&memory, large ? hugePage : cacheLine, bytes + slack) != 0) {
        fail("out of memory for {} MiB", bytes >> 20);
    }
    if (large) madvise(memory, bytes, MADV_HUGEPAGE);
    std::memset(static_cast<char*>(memory) + bytes, 0, slack);
    return {std::shared_ptr<void>(memory, std::free), bytes, nullptr};
}

Buffer Buffer::zeros(std::size_t bytes) {
    Buffer buffer = allocate(bytes);
    std::memset(buffer.data(), 0, bytes);
    return buffer;
}

Buffer Buffer::keeping(std::shared_ptr<const void> owner) const {
    auto both = std::make_shared<std::pair<Buffer, std::shared_ptr<const void>>>(*this, std::move(owner));
    return {std::shared_ptr<void>(both, data()), bytes_, device_};
}

} // namespace loupe
