#include "kernels/opencl/device.h"

#include <algorithm>
#include <map>

#include "kernels/error.h"
#include "kernels/opencl/api.h"
#include "kernels/opencl/platform.h"
#include "kernels/opencl/sources.h"

namespace loupe::opencl {
namespace {

/// One size for every launch, because PoCL compiles a kernel again for each size that it sees.
constexpr std::size_t preferredGroupSize = 128;

template <class Action>
auto withClearErrors(Action action) {
    try {
        return action();
    } catch (const cl::Error& error) {
        fail("OpenCL failed in {}", describe(error));
    }
}

class DriverDevice : public Device {
public:
    explicit DriverDevice(int index)
        : info_(listDevices().devices[index]),
          device_(deviceAt(index)),
          context_(device_),
          queue_(context_, device_),
          floatConfig_(device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>()),
          largestBuffer_(device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {}

    // A cancelled run may have left work queued, which must not outlive the driver.
    ~DriverDevice() override { clFinish(queue_()); }

    std::string whyNot(DType dtype) const override {
        if (dtype == DType::Float64 && !info_.hasFloat64) return "the device has no float64";
        if (isFloat(dtype) && (floatConfig_ & CL_FP_DENORM) == 0)
            return "the device flushes subnormal floats to zero";
        return {};
    }

    Buffer allocate(std::size_t bytes) override {
        if (bytes > largestBuffer_) {
            fail("{} MiB is over the OpenCL device's limit of {} MiB for one buffer; run this step on cpu",
                 bytes >> 20, largestBuffer_ >> 20);
        }
        // OpenCL has no empty buffers.
        return withClearErrors([&] {
            return Buffer(
                std::make_shared<cl::Buffer>(context_, CL_MEM_READ_WRITE, std::max<std::size_t>(bytes, 16)),
                bytes, this);
        });
    }

    Buffer upload(const Buffer& host) override {
        Buffer own = allocate(host.bytes());
        if (host.bytes() == 0) return own;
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

    Buffer front(const Buffer& buffer, std::size_t bytes) override {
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
        std::map<std::string, cl::Kernel> kernels;
    };

    const cl::Buffer& memoryOf(const Buffer& buffer) const {
        if (buffer.device() != this)
            throw std::logic_error("a kernel was given memory that is not on its device");
        return *buffer.as<cl::Buffer>();
    }

    void enqueueInParts(const Context& context, const cl::Kernel& kernel, Work work) {
        const auto group = static_cast<Index>(
            std::min(preferredGroupSize, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_)));
        const Index turnsPerPart = Index{1} << (info_.isGpu ? 32 : 26);
        const Index part = std::max<Index>(16, turnsPerPart / std::max<Index>(1, work.cost) / group) * group;
        const Index total = divideUp(work.items, group) * group;
        for (Index first = 0; first < total; first += part) {
            if (first > 0) queue_.finish();
            throwIfCancelled(context.stop);
            queue_.enqueueNDRangeKernel(kernel, cl::NDRange(first),
                                        cl::NDRange(std::min(part, total - first)), cl::NDRange(group));
        }
    }

    cl::Kernel& kernelOf(const Context& context, const Program& program, const char* name) {
        Built& built = programs_[std::string(program.file) + program.definitions];
        if (!built.program()) built.program = build(context, program);
        cl::Kernel& kernel = built.kernels[name];
        if (!kernel()) kernel = cl::Kernel(built.program, name);
        return kernel;
    }

    cl::Program build(const Context& context, const Program& program) const {
        const auto start = Clock::now();
        cl::Program result(context_, std::string(sourceOf("common")).append(sourceOf(program.file)));
        std::string options = "-cl-std=CL1.2 -w " + program.definitions;
        if ((floatConfig_ & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        try {
            result.build(device_, options.c_str());
        } catch (const cl::Error&) {
            fail("OpenCL could not build {}.cl for {}: {}", program.file, info_.name,
                 result.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_).substr(0, 1000));
        }
        context.record(SpanKind::Build, fmt::format("{}.cl", program.file), start);
        return result;
    }

    DeviceInfo info_;
    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    cl_device_fp_config floatConfig_;
    std::size_t largestBuffer_;
    std::map<std::string, Built> programs_;
};

} // namespace

std::string typeDefinitions(DType dtype) {
    if (isFloat(dtype)) return dtype == DType::Float64 ? "-D T=double -D FLOATS" : "-D T=float -D FLOATS";
    const std::string_view name = sizeOf(dtype) == 1   ? "char"
                                  : sizeOf(dtype) == 2 ? "short"
                                  : sizeOf(dtype) == 4 ? "int"
                                                       : "long";
    return fmt::format("-D T={}{} -D WRAPPING=u{}", isSigned(dtype) ? "" : "u", name,
                       sizeOf(dtype) == 8 ? "long" : "int");
}

DeviceWalk::DeviceWalk(const Walk& walk) : count(int32(walk.count())), rank(int32(std::ssize(walk.extents))) {
    std::ranges::transform(walk.extents, extents, int32);
    for (std::size_t k = 0; k < walk.strides.size(); ++k)
        std::ranges::transform(walk.strides[k], strides[k], int32);
}

} // namespace loupe::opencl

std::unique_ptr<loupe::Backend> loupe::makeOpenClBackend(int device) {
    if (const std::string problem = opencl::listDevices().whyNot(device); !problem.empty())
        throw Error(problem);
    return opencl::withClearErrors([&] { return std::make_unique<opencl::DriverDevice>(device); });
}
