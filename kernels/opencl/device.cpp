#include "kernels/opencl/device.h"

#include <algorithm>
#include <bit>
#include <map>

#include "kernels/block_pool.h"
#include "kernels/device_fault.h"
#include "kernels/opencl/api.h"
#include "kernels/opencl/platform.h"
#include "kernels/opencl/program_builder.h"

namespace loupe::opencl {
namespace {

/// An upload this small is copied as its buffer is made, with no wait for the queue.
constexpr std::size_t smallUpload = 64 << 10;
/// The widest vector holds 16 longs.
constexpr std::size_t vectorBytes = 128;

void releaseMemory(void* handle) {
    delete static_cast<cl::Buffer*>(handle);
}

template <class Action>
auto withClearErrors(Action action) {
    try {
        return action();
    } catch (const cl::Error& error) {
        throw DeviceFault("OpenCL failed in " + describe(error));
    }
}

class DriverDevice : public Device {
public:
    DriverDevice(int index, bool tunedForGpu)
        : Device(tunedForGpu),
          info_(listDevices().devices[index]),
          device_(deviceAt(index)),
          context_(device_),
          queue_(context_, device_),
          floatConfig_(device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>()),
          largestBuffer_(std::min<std::size_t>(device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() - vectorBytes,
                                               memoryBudget())),
          pool_(std::make_shared<BlockPool>(std::min<std::size_t>(info_.memoryBytes / 8, 256 << 20),
                                            releaseMemory)) {}

    // A cancelled run may have left work queued, which must not outlive the driver.
    ~DriverDevice() override { clFinish(queue_()); }

    std::string unsupportedReason(DType dtype) const override {
        if (dtype == DType::Float64 && !info_.hasFloat64) return "the device has no float64";
        if (isFloat(dtype) && (floatConfig_ & CL_FP_DENORM) == 0)
            return "the device flushes subnormal floats to zero";
        return {};
    }

    Buffer allocate(std::size_t bytes) override {
        if (bytes > largestBuffer_) {
            throw DeviceFault(fmt::format("{} MiB is over the OpenCL device's limit of {} MiB for one buffer",
                                          bytes >> 20, largestBuffer_ >> 20));
        }
        // The queue is in order, so a block may be used again while the kernels that last had it still wait.
        const std::size_t capacity = bytes + vectorBytes;
        if (capacity <= smallUpload) return makeSmall(bytes, nullptr);
        BlockPool::Block block = pool_->take(capacity);
        if (!block.handle) {
            block = {withClearErrors([&] { return new cl::Buffer(context_, CL_MEM_READ_WRITE, capacity); }),
                     capacity};
        }
        return {{block.handle, [pool = pool_, block](void*) { pool->give(block); }}, bytes, this};
    }

    bool hasRoomFor(std::size_t bytes) const override {
        return bytes <= std::min(largestBuffer_, info_.memoryBytes / 4);
    }

    Buffer upload(const Buffer& host) override {
        static_assert(vectorBytes <= Buffer::slack);
        if (host.bytes() <= smallUpload) return makeSmall(host.bytes(), host.data());
        Buffer own = allocate(host.bytes());
        withClearErrors(
            [&] { return queue_.enqueueWriteBuffer(memoryOf(own), CL_TRUE, 0, host.bytes(), host.data()); });
        return own;
    }

    Buffer download(const Buffer& own) override {
        Buffer host = Buffer::allocate(own.bytes());
        if (own.bytes() == 0) return host;
        withClearErrors(
            [&] { return queue_.enqueueReadBuffer(memoryOf(own), CL_TRUE, 0, own.bytes(), host.data()); });
        return host;
    }

    Buffer copyPrefix(const Buffer& buffer, std::size_t bytes) override {
        Buffer copy = allocate(bytes);
        if (bytes > 0)
            withClearErrors(
                [&] { return queue_.enqueueCopyBuffer(memoryOf(buffer), memoryOf(copy), 0, 0, bytes); });
        return copy;
    }

    void finish() override {
        withClearErrors([&] { return queue_.finish(); });
    }

    void launch(const Context& context, const Program& program, const char* name, Work work,
                std::initializer_list<Argument> arguments) override {
        if (work.items == 0) return;
        withClearErrors([&] {
            cl::Kernel& kernel = kernelOf(context, program, name);
            cl_uint place = 0;
            for (const Argument& argument : arguments) {
                if (argument.buffer) {
                    kernel.setArg(place++, memoryOf(*argument.buffer));
                } else {
                    kernel.setArg(place++, argument.bytes, argument.value);
                }
            }
            enqueueInParts(context, kernel, work);
        });
    }

private:
    struct Built {
        cl::Program program;
        /// A failed build is remembered here, so that each edit does not wait for the compiler again.
        std::string problem;
        std::map<std::string, cl::Kernel> kernels;
    };

    Buffer makeSmall(std::size_t bytes, void* contents) {
        const cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
        return withClearErrors([&] {
            return Buffer(std::make_shared<cl::Buffer>(context_, flags, bytes + vectorBytes, contents), bytes,
                          this);
        });
    }

    const cl::Buffer& memoryOf(const Buffer& buffer) const {
        if (buffer.device() != this)
            throw std::logic_error("a kernel was given memory that is not on its device");
        return *buffer.as<cl::Buffer>();
    }

    /// The size is the same for every launch of a kernel, because PoCL compiles it again for each size that
    /// it sees.
    Index groupSizeOf(const cl::Kernel& kernel) const {
        const std::size_t step =
            kernel.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(device_);
        const std::size_t wanted = isTunedForGpu() ? std::clamp<std::size_t>(8 * step, 64, 256) : 128;
        return static_cast<Index>(
            std::bit_floor(std::min(wanted, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_))));
    }

    /// One part waits behind the one that runs, so the device never idles and a cancel waits for two at most.
    void enqueueInParts(const Context& context, const cl::Kernel& kernel, Work work) {
        const Index group = groupSizeOf(kernel);
        const Index turnsPerPart = (Index{1} << (info_.isGpu ? 26 : 22)) * computeUnits_;
        const Index groupsAtOnce =
            turnsPerPart / std::max<Index>(1, work.cost) / (work.areGroups ? 1 : group);
        const Index part = std::max(4 * computeUnits_, groupsAtOnce) * group;
        const Index total = (work.areGroups ? work.items : divideUp(work.items, group)) * group;
        std::array<cl::Event, 2> parts;
        for (Index first = 0; first < total; first += part) {
            cl::Event& done = parts[first / part % 2];
            if (done()) done.wait();
            throwIfCancelled(context.stop);
            queue_.enqueueNDRangeKernel(kernel, cl::NDRange(first),
                                        cl::NDRange(std::min(part, total - first)), cl::NDRange(group),
                                        nullptr, total > 2 * part ? &done : nullptr);
        }
    }

    cl::Kernel& kernelOf(const Context& context, const Program& program, const char* name) {
        Built& built = programs_[std::string(program.files) + program.definitions];
        if (!built.program() && built.problem.empty()) {
            const auto start = Clock::now();
            const std::string tuning =
                fmt::format(" -D WIDTH={}{}", vectorWidth(), isTunedForGpu() ? " -D GPU" : "");
            try {
                built.program = buildProgram(context_, device_, program.files, program.definitions + tuning);
            } catch (const Error& error) {
                built.problem = error.what();
            }
            context.record(SpanKind::Build, titleOf(program.files), start);
        }
        if (!built.problem.empty()) throw DeviceFault(built.problem);
        cl::Kernel& kernel = built.kernels[name];
        if (!kernel()) kernel = cl::Kernel(built.program, name);
        return kernel;
    }

    DeviceInfo info_;
    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    cl_device_fp_config floatConfig_;
    std::size_t largestBuffer_;
    const Index computeUnits_ = std::max<Index>(1, device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    std::shared_ptr<BlockPool> pool_;
    std::map<std::string, Built> programs_;
};

} // namespace

std::string typeDefinitions(DType dtype) {
    if (dtype == DType::Float64) return "-D T=double -D Bits=ulong -D FLOATS";
    if (isFloat(dtype)) return "-D T=float -D Bits=uint -D FLOATS";
    const std::string_view name = sizeOf(dtype) == 1   ? "char"
                                  : sizeOf(dtype) == 2 ? "short"
                                  : sizeOf(dtype) == 4 ? "int"
                                                       : "long";
    return fmt::format("-D T={0}{1} -D Bits=u{1} -D WRAPPING=u{2}", isSigned(dtype) ? "" : "u", name,
                       sizeOf(dtype) == 8 ? "long" : "int");
}

DeviceWalk::DeviceWalk(const Walk& walk) : count(int32(walk.count())), rank(int32(std::ssize(walk.extents))) {
    std::ranges::transform(walk.extents, extents, int32);
    for (std::size_t k = 0; k < walk.strides.size(); ++k)
        std::ranges::transform(walk.strides[k], strides[k], int32);
}

std::unique_ptr<Backend> makeTunedDevice(int device, bool forGpu) {
    if (const std::string problem = listDevices().unsupportedReason(device); !problem.empty())
        throw Error(problem);
    return withClearErrors([&] { return std::make_unique<DriverDevice>(device, forGpu); });
}

} // namespace loupe::opencl

std::unique_ptr<loupe::Backend> loupe::makeOpenClBackend(int device) {
    const DeviceList& list = opencl::listDevices();
    return opencl::makeTunedDevice(device,
                                   list.unsupportedReason(device).empty() && list.devices[device].isGpu);
}
