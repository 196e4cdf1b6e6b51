#pragma once

#include <atomic>
#include <deque>

#include "kernels/backend.h"
#include "kernels/opencl/api.h"

namespace loupe::opencl {

/// This is a device's one queue, which runs in order. It throws cl::Error.
class Queue {
public:
    /// `turnsAhead` is how much work may wait in it, in inner-loop iterations. With `pinsTransfers`, large
    /// ones go through memory that a GPU reads and writes directly.
    Queue(const cl::Context& context, const cl::Device& device, Index turnsAhead, bool pinsTransfers);
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;
    ~Queue();

    /// Waits first only if so much is queued that a cancel would be slow.
    void launch(const Context& context, const cl::Kernel& kernel, Index first, Index items, Index group,
                Index turns);
    /// Makes a driver that compiles at a kernel's first launch do so now, outside the kernel's time.
    void compile(const Context& context, const cl::Kernel& kernel, Index first, Index items, Index group);
    void write(const cl::Buffer& memory, const Buffer& host);
    void read(const cl::Buffer& memory, const Buffer& host);
    void copy(const cl::Buffer& from, const cl::Buffer& to, std::size_t bytes);
    void finish();

    bool hasUnfinished() const { return hasUnfinished_; }
    std::shared_ptr<const QueuedWork> takeQueued();

private:
    class Launches;
    struct Command {
        cl::Event done;
        Index turns = 0;
        /// A write reads this until it is done.
        Buffer source;
    };
    struct Stage {
        cl::Buffer memory;
        void* mapped = nullptr;
        cl::Event lastUse;
    };

    /// Returns one of two blocks of pinned memory, once its last transfer is done.
    Stage& stage(std::size_t turn);
    void forgetDone();

    cl::Context context_;
    cl::CommandQueue queue_;
    Index turnsAhead_;
    bool pinsTransfers_;
    std::array<Stage, 2> stages_;
    std::size_t stagesUsed_ = 0;
    std::deque<Command> running_;
    Index turnsQueued_ = 0;
    bool hasUnfinished_ = false;
    std::shared_ptr<Launches> untaken_;
    std::shared_ptr<std::atomic<Clock::time_point>> lastDone_ =
        std::make_shared<std::atomic<Clock::time_point>>();
};

} // namespace loupe::opencl
