#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace loupe {

enum class SpanKind { Load, Step, Kernel, Build, Transfer, Wait };

using Clock = std::chrono::steady_clock;

/// A span is one piece of work on the timeline.
struct TraceSpan {
    SpanKind kind = SpanKind::Step;
    std::string name;
    /// This names the step that the work was for, and is empty for a final result.
    std::string step;
    bool onDevice = false;
    Clock::time_point start;
    Clock::time_point end;
    std::size_t bytes = 0;
    /// A kernel on a device takes this many launches.
    int launches = 0;

    double milliseconds() const { return std::chrono::duration<double, std::milli>(end - start).count(); }
};

} // namespace loupe
