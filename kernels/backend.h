#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "kernels/buffer.h"
#include "kernels/dtype.h"
#include "kernels/shape.h"
#include "kernels/trace.h"

namespace loupe {

enum class BackendKind { Reference, Cpu, OpenCl };

inline constexpr std::array<std::string_view, 3> backendNames{"reference", "cpu", "opencl"};

/// These are kernels that a device has been given, and may not have run yet.
class QueuedWork {
public:
    virtual ~QueuedWork() = default;
    /// Returns when they ran, and how many they were. It is valid once the device has been waited for.
    virtual TraceSpan span() const = 0;
};

/// A backend is memory and threads to run on. It knows no op; see Kernel.
/// The defaults describe one thread on the host.
class Backend {
public:
    explicit Backend(BackendKind kind) : kind_(kind) {}
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    BackendKind kind() const { return kind_; }
    std::string_view name() const { return backendNames[static_cast<std::size_t>(kind_)]; }
    bool isDevice() const { return kind_ == BackendKind::OpenCl; }

    /// Returns whether its float32 arithmetic may take a subnormal number for 0.
    virtual bool flushesSubnormals() const { return false; }
    /// Returns why it cannot do arithmetic in this dtype, or an empty string if it can.
    virtual std::string unsupportedReason(DType) const { return {}; }

    virtual Buffer upload(const Buffer& host) { return host; }
    virtual Buffer download(const Buffer& own) { return own; }
    /// Waits for the work queued so far.
    virtual void finish() {}
    /// Returns whether kernels have been queued since the last `finish`.
    virtual bool hasUnfinished() const { return false; }
    /// Returns the kernels queued since the last call, or null for none.
    virtual std::shared_ptr<const QueuedWork> takeQueued() { return nullptr; }

    virtual int threadCount() const { return 1; }
    /// Calls `work` on up to `threads` threads at once, this one included. `work` must not throw.
    virtual void runOnThreads(int /*threads*/, const std::function<void()>& work) { work(); }

private:
    BackendKind kind_;
};

std::unique_ptr<Backend> makeReferenceBackend();
std::unique_ptr<Backend> makeCpuBackend(int threads);

/// A kernel is given this besides its data.
struct Context {
    Backend& backend;
    std::stop_token stop;
    /// If set, this receives the builds and waits that happen inside a kernel.
    std::vector<TraceSpan>* trace = nullptr;

    /// Splits [0, count) into tiles, shares them among the backend's threads and stops between them when
    /// cancelled. `bytesPerItem` is the memory that one item reads and writes; small work stays on this
    /// thread.
    void forTiles(Index count, Index bytesPerItem,
                  const std::function<void(Index begin, Index end)>& tile) const;

    /// Waits for the backend's unfinished kernels, if there are any, and records what for.
    void waitForDevice(std::string what) const;
    /// Records a span that ends now.
    void record(SpanKind kind, std::string name, Clock::time_point start, std::size_t bytes = 0) const;
};

} // namespace loupe
