#include "kernels/opencl/device.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "kernels/block_pool.h"
#include "kernels/device_fault.h"
#include "kernels/opencl/api.h"
#include "kernels/opencl/platform.h"
#include "kernels/opencl/program_builder.h"
#include "kernels/opencl/queue.h"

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
          queue_(context_, device_, 8 * turnsPerPart_, tunedForGpu),
          floatConfig_(device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>()),
          largestBuffer_(std::min<std::size_t>(device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() - vectorBytes,
                                               memoryBudget())),
          pool_(std::make_shared<BlockPool>(std::min<std::size_t>(info_.memoryBytes / 8, 256 << 20),
                                            releaseMemory)) {}

    bool flushesSubnormals() const override { return (floatConfig_ & CL_FP_DENORM) == 0; }

    std::string unsupportedReason(DType dtype) const override {
        if (dtype == DType::Float64 && !info_.hasFloat64) return "the device has no float64";
        return {};
    }

    Index mostTurns() const override { return info_.name.starts_with("llvmpipe") ? 20'000 : INT64_MAX; }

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
        withClearErrors([&] { queue_.write(memoryOf(own), host); });
        return own;
    }

    Buffer download(const Buffer& own) override {
        Buffer host = Buffer::allocate(own.bytes());
        if (own.bytes() == 0) return host;
        withClearErrors([&] { queue_.read(memoryOf(own), host); });
        return host;
    }

    Buffer copyPrefix(const Buffer& buffer, std::size_t bytes) override {
        Buffer copy = allocate(bytes);
        if (bytes > 0) withClearErrors([&] { queue_.copy(memoryOf(buffer), memoryOf(copy), bytes); });
        return copy;
    }

    void finish() override {
        withClearErrors([&] { return queue_.finish(); });
    }

    bool hasUnfinished() const override { return queue_.hasUnfinished(); }
    std::shared_ptr<const QueuedWork> takeQueued() override {
        return withClearErrors([&] { return queue_.takeQueued(); });
    }

    void launch(const Context& context, const Program& program, const char* name, Work work,
                std::initializer_list<Argument> arguments) override {
        if (work.items == 0) return;
        if (work.cost > mostTurns() && !work.areGroups)
            throw DeviceFault("the OpenCL device cannot run so long a loop");
        withClearErrors([&] {
            cl::Kernel& kernel = kernelOf(context, program, name);
            cl_uint place = 0;
            for (const Argument& argument : arguments) {
                if (argument.buffer) {
                    kernel.setArg(place++, memoryOf(*argument.buffer));
                } else if (!argument.isStruct) {
                    kernel.setArg(place++, argument.bytes, argument.value);
                }
                for (std::size_t at = 0; argument.isStruct && at < argument.bytes; at += sizeof(cl_int16)) {
                    cl_int16 words{};
                    std::memcpy(&words, static_cast<const char*>(argument.value) + at,
                                std::min(sizeof words, argument.bytes - at));
                    kernel.setArg(place++, words);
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

    /// Long work goes in parts, between which it can be cancelled.
    void enqueueInParts(const Context& context, const cl::Kernel& kernel, Work work) {
        const Index group = groupSizeOf(kernel);
        const Index turnsPerGroup = std::max<Index>(1, work.cost) * (work.areGroups ? 1 : group);
        const Index part = std::max(4 * computeUnits_, turnsPerPart_ / turnsPerGroup);
        const Index groups = work.areGroups ? work.items : divideUp(work.items, group);
        for (Index first = 0; first < groups; first += part) {
            const Index count = std::min(part, groups - first);
            // PoCL compiles a kernel anew for a launch with an offset, and for one of 65,535 items or more.
            if (compilesAtLaunch_ && !work.areGroups &&
                compiled_.emplace(kernel(), first > 0, count * group >= 65535).second)
                queue_.compile(context, kernel, first * group, count * group, group);
            queue_.launch(
                context, kernel, first * group, count * group, group,
                work.areGroups ? count * turnsPerGroup : std::min(count * group, work.items) * work.cost);
        }
    }

    cl::Kernel& kernelOf(const Context& context, const Program& program, const char* name) {
        Built& built = programs_[std::string(program.files) + program.definitions];
        if (!built.program() && built.problem.empty()) {
            const auto start = Clock::now();
            const std::string tuning = fmt::format(" -D WIDTH={} -D SPAN={}{}{}", vectorWidth(),
                                                   vectorsPerSpan(), isTunedForGpu() ? " -D GPU" : "",
                                                   compilesAtLaunch_ ? " -D COMPILES_AT_LAUNCH" : "");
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
    const Index computeUnits_ = std::max<Index>(1, device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    const Index turnsPerPart_ = (Index{1} << (info_.isGpu ? 26 : 22)) * computeUnits_;
    Queue queue_;
    cl_device_fp_config floatConfig_;
    std::size_t largestBuffer_;
    std::shared_ptr<BlockPool> pool_;
    std::map<std::string, Built> programs_;
    const bool compilesAtLaunch_ = info_.platform == "Portable Computing Language";
    std::set<std::tuple<cl_kernel, bool, bool>> compiled_;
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
