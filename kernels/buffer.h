#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

namespace loupe {

class Backend;

/// A Buffer is a shared handle to memory on the host or on a device. Whoever allocates it fills it once.
class Buffer {
public:
    /// This many bytes past the end of a host buffer can be read, so that vector loops need no scalar tail.
    static constexpr std::size_t slack = 256;

    Buffer() = default;
    Buffer(std::shared_ptr<void> memory, std::size_t bytes, Backend* device)
        : memory_(std::move(memory)), bytes_(bytes), device_(device) {}

    /// Returns uninitialised host memory. Throws Error if it would pass the memory budget.
    static Buffer allocate(std::size_t bytes);
    /// The same, for what the budget does not cover, such as a picture.
    static Buffer allocateOutsideBudget(std::size_t bytes);
    static Buffer zeros(std::size_t bytes);

    template <class T>
    static Buffer copyOf(const std::vector<T>& values) {
        Buffer buffer = allocate(values.size() * sizeof(T));
        if (!values.empty()) std::memcpy(buffer.data(), values.data(), buffer.bytes());
        return buffer;
    }

    /// Returns the same memory, which now also keeps `owner` alive, for string elements that point into it.
    Buffer keepingAlive(std::shared_ptr<const void> owner) const;

    explicit operator bool() const { return memory_ != nullptr; }
    std::size_t bytes() const { return bytes_; }
    /// Returns the backend whose device holds the memory, or null for the host.
    Backend* device() const { return device_; }

    /// Returns the bytes of a host buffer, or the backend's own handle for a device buffer.
    void* data() const { return memory_.get(); }
    template <class T>
    T* as() const {
        return static_cast<T*>(data());
    }

private:
    std::shared_ptr<void> memory_;
    std::size_t bytes_ = 0;
    Backend* device_ = nullptr;
};

/// Returns the most that one buffer may take: TENSORLOUPE_MEMORY_MIB, or else half of the machine's memory.
std::size_t memoryBudget();

} // namespace loupe
