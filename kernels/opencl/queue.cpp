#include "kernels/opencl/queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/error.h"

namespace loupe::opencl {
namespace {

constexpr std::size_t stageBytes = 8 << 20;
/// A smaller transfer gains less from pinning than the extra copy costs.
constexpr std::size_t leastStagedBytes = 256 << 10;

} // namespace

class Queue::Launches : public QueuedWork {
public:
    void add(const cl::Event& event, Clock::time_point queuedAt) {
        if (count_++ == 0) first_ = event, queuedAt_ = queuedAt;
        last_ = event;
    }

    void leaveOut(Clock::duration compiling) { compiling_ += compiling; }

    /// Notes when the host hears that they are done, for a driver with no clock. `before` is that of the last
    /// ones.
    void watch(std::shared_ptr<std::atomic<Clock::time_point>>& before) {
        before_ = std::exchange(before, done_);
        using Held = std::shared_ptr<std::atomic<Clock::time_point>>;
        const auto onDone = [](cl_event, cl_int, void* held) {
            **std::unique_ptr<Held>(static_cast<Held*>(held)) = Clock::now();
        };
        last_.setCallback(CL_COMPLETE, onDone, new Held(done_));
    }

    TraceSpan span() const override {
        // The device has a clock of its own, which the moment of queueing ties to ours.
        const auto timeOf = [](const cl::Event& event, cl_profiling_info moment) {
            cl_ulong nanoseconds = 0;
            clGetEventProfilingInfo(event(), moment, sizeof nanoseconds, &nanoseconds, nullptr);
            return std::chrono::nanoseconds(nanoseconds);
        };
        const auto queued = timeOf(first_, CL_PROFILING_COMMAND_QUEUED);
        const auto start = std::max(queued, timeOf(first_, CL_PROFILING_COMMAND_START));
        TraceSpan span{.kind = SpanKind::Kernel,
                       .onDevice = true,
                       .start = queuedAt_ + (start - queued),
                       .end = queuedAt_ + (timeOf(last_, CL_PROFILING_COMMAND_END) - queued),
                       .launches = count_};
        // Mesa 22 gives every event the times 0 to 3.
        if (start.count() < 4) span.start = std::max(queuedAt_, before_->load()), span.end = *done_;
        span.start += compiling_;
        span.end = std::max(span.start, span.end);
        return span;
    }

private:
    cl::Event first_, last_;
    Clock::time_point queuedAt_;
    Clock::duration compiling_{};
    std::shared_ptr<std::atomic<Clock::time_point>> before_,
        done_ = std::make_shared<std::atomic<Clock::time_point>>();
    int count_ = 0;
};

Queue::Queue(const cl::Context& context, const cl::Device& device, Index turnsAhead, bool pinsTransfers)
    : context_(context),
      queue_(context, device, CL_QUEUE_PROFILING_ENABLE),
      turnsAhead_(turnsAhead),
      pinsTransfers_(pinsTransfers) {}

// A cancelled run may have left work queued, which must not outlive the driver.
Queue::~Queue() {
    for (const Stage& each : stages_) {
        if (each.mapped) clEnqueueUnmapMemObject(queue_(), each.memory(), each.mapped, 0, nullptr, nullptr);
    }
    clFinish(queue_());
}

void Queue::launch(const Context& context, const cl::Kernel& kernel, Index first, Index items, Index group,
                   Index turns) {
    forgetDone();
    // One command always stays behind the one that is waited for, so the device never idles.
    while (running_.size() > 1 && turnsQueued_ + turns > turnsAhead_) {
        const Clock::time_point start = Clock::now();
        running_.front().done.wait();
        context.record(SpanKind::Wait, "room in the queue", start);
        forgetDone();
        throwIfCancelled(context.stop);
    }
    throwIfCancelled(context.stop);
    cl::Event done;
    const Clock::time_point queuedAt = Clock::now();
    queue_.enqueueNDRangeKernel(kernel, cl::NDRange(first), cl::NDRange(items), cl::NDRange(group), nullptr,
                                &done);
    hasUnfinished_ = true;
    if (!untaken_) untaken_ = std::make_shared<Launches>();
    untaken_->add(done, queuedAt);
    running_.push_back({done, turns});
    turnsQueued_ += turns;
}

void Queue::compile(const Context& context, const cl::Kernel& kernel, Index first, Index items, Index group) {
    const Clock::time_point waiting = Clock::now();
    queue_.finish();
    const Clock::time_point start = Clock::now();
    queue_.enqueueNDRangeKernel(kernel, cl::NDRange(first, 0), cl::NDRange(items, 1), cl::NDRange(group, 1));
    queue_.finish();
    if (untaken_) untaken_->leaveOut(Clock::now() - start);
    context.record(SpanKind::Build, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(), waiting);
}

void Queue::write(const cl::Buffer& memory, const Buffer& host) {
    if (!pinsTransfers_ || host.bytes() < leastStagedBytes) {
        cl::Event done;
        queue_.enqueueWriteBuffer(memory, CL_FALSE, 0, host.bytes(), host.data(), nullptr, &done);
        running_.push_back({done, 0, host});
        return;
    }
    for (std::size_t at = 0; at < host.bytes(); at += stageBytes) {
        const std::size_t bytes = std::min(stageBytes, host.bytes() - at);
        Stage& next = stage(stagesUsed_++);
        std::memcpy(next.mapped, host.as<char>() + at, bytes);
        queue_.enqueueWriteBuffer(memory, CL_FALSE, at, bytes, next.mapped, nullptr, &next.lastUse);
        queue_.flush();
    }
}

void Queue::read(const cl::Buffer& memory, const Buffer& host) {
    if (!pinsTransfers_ || host.bytes() < leastStagedBytes) {
        queue_.enqueueReadBuffer(memory, CL_TRUE, 0, host.bytes(), host.data());
        return;
    }
    // Each part crosses the bus while the one before it is copied out.
    const std::size_t parts = (host.bytes() - 1) / stageBytes + 1;
    const auto sizeOfPart = [&](std::size_t part) {
        return std::min(stageBytes, host.bytes() - part * stageBytes);
    };
    for (std::size_t part = 0; part <= parts; ++part) {
        if (part < parts) {
            Stage& next = stage(part);
            queue_.enqueueReadBuffer(memory, CL_FALSE, part * stageBytes, sizeOfPart(part), next.mapped,
                                     nullptr, &next.lastUse);
            queue_.flush();
        }
        if (part > 0)
            std::memcpy(host.as<char>() + (part - 1) * stageBytes, stage(part - 1).mapped,
                        sizeOfPart(part - 1));
    }
}

void Queue::copy(const cl::Buffer& from, const cl::Buffer& to, std::size_t bytes) {
    queue_.enqueueCopyBuffer(from, to, 0, 0, bytes);
}

void Queue::finish() {
    queue_.finish();
    hasUnfinished_ = false;
    forgetDone();
}

std::shared_ptr<const QueuedWork> Queue::takeQueued() {
    if (!untaken_) return nullptr;
    untaken_->watch(lastDone_);
    queue_.flush();
    return std::exchange(untaken_, nullptr);
}

Queue::Stage& Queue::stage(std::size_t turn) {
    Stage& chosen = stages_[turn % stages_.size()];
    if (!chosen.mapped) {
        chosen.memory = cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, stageBytes);
        chosen.mapped =
            queue_.enqueueMapBuffer(chosen.memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, stageBytes);
    }
    if (chosen.lastUse()) chosen.lastUse.wait();
    return chosen;
}

void Queue::forgetDone() {
    while (!running_.empty()) {
        const cl_int status = running_.front().done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
        if (status > CL_COMPLETE) return;
        turnsQueued_ -= running_.front().turns;
        running_.pop_front();
        if (status < 0) throw cl::Error(status, "a kernel");
    }
}

} // namespace loupe::opencl
