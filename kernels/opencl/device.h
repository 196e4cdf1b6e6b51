#pragma once

#include <initializer_list>
#include <type_traits>

#include "kernels/backend.h"
#include "kernels/walk.h"

namespace loupe::opencl {

/// A program is some .cl files, built with some definitions. Each distinct one costs a build, so there are
/// few.
struct Program {
    /// The names have spaces between them. Messages call the program by the last.
    std::string_view files;
    std::string definitions;
};

/// An argument is a device buffer, or a value that outlives the launch call.
struct Argument {
    Argument(const Buffer& memory) : buffer(&memory) {}
    template <class T>
        requires std::is_trivially_copyable_v<T>
    Argument(const T& plain) : value(&plain), bytes(sizeof(T)), isStruct(std::is_class_v<T>) {
        static_assert(sizeof(T) >= 4, "pass flags as int");
    }

    const Buffer* buffer = nullptr;
    const void* value = nullptr;
    std::size_t bytes = 0;
    /// The kernel declares it as PACKED.
    bool isStruct = false;
};

struct Work {
    /// This is rounded up to whole work-groups, so every kernel checks its own index.
    Index items = 0;
    /// This counts inner-loop iterations for each item. Long work is launched in parts, with a chance to
    /// cancel between them.
    Index cost = 1;
    /// Each item is a whole work-group, whose size is a power of two.
    bool areGroups = false;
};

/// The host code of the OpenCL kernels reaches the device through this interface.
class Device : public Backend {
public:
    explicit Device(bool tunedForGpu) : Backend(BackendKind::OpenCl), tunedForGpu_(tunedForGpu) {}

    static Device& of(const Context& context) { return static_cast<Device&>(context.backend); }

    /// A GPU wants many small items and local memory, and a CPU few items with long vectors. Programs see GPU
    /// and WIDTH defined to match.
    bool isTunedForGpu() const { return tunedForGpu_; }
    Index vectorWidth() const { return tunedForGpu_ ? 4 : 16; }
    /// An item of a kernel with little work for each vector takes this many, which programs see as SPAN.
    Index vectorsPerSpan() const { return tunedForGpu_ ? 1 : 4; }

    /// Returns how many turns an item's loops may take in all. Mesa's llvmpipe silently ends them after
    /// 65,535.
    virtual Index mostTurns() const = 0;

    /// Leaves room for one more vector after the end.
    virtual Buffer allocate(std::size_t bytes) = 0;
    /// Returns whether a scratch buffer may be this large.
    virtual bool hasRoomFor(std::size_t bytes) const = 0;
    /// Builds the program on first use, and queues the kernel.
    virtual void launch(const Context& context, const Program& program, const char* kernel, Work work,
                        std::initializer_list<Argument> arguments) = 0;
    /// Returns a new buffer with the first `bytes` of another.
    virtual Buffer copyPrefix(const Buffer& buffer, std::size_t bytes) = 0;

    /// Waits for the few numbers that decide what to launch next.
    Buffer await(const Context& context, const Buffer& numbers, std::string_view what) {
        context.waitForDevice(std::string(what));
        return download(numbers);
    }

private:
    bool tunedForGpu_;
};

/// Works like makeOpenClBackend, but tunes as told, so that a CPU can test the kernels meant for a GPU.
std::unique_ptr<Backend> makeTunedDevice(int device, bool forGpu);

/// Every count and offset fits: a tensor has fewer than 2^31 elements.
constexpr std::int32_t int32(Index value) {
    return static_cast<std::int32_t>(value);
}

/// Returns "-D T=float" and what common.cl needs with it, for a bool, an integer, float32 or float64.
std::string typeDefinitions(DType dtype);

/// This must match Walk in common.cl.
struct DeviceWalk {
    explicit DeviceWalk(const Walk& walk);

    std::int32_t count;
    std::int32_t rank;
    std::int32_t extents[maxRank] = {};
    std::int32_t strides[Walk::maxOperands][maxRank] = {};
};

} // namespace loupe::opencl
