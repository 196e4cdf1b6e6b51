#include "engine/runtime/chrome_trace.h"

#include <algorithm>
#include <array>

#include "engine/io/json.h"
#include "kernels/error.h"

namespace loupe {

std::string chromeTrace(const std::vector<TraceSpan>& spans) {
    constexpr std::array categories{"load", "step", "kernel", "build", "transfer", "wait"};
    std::string text = R"({"displayTimeUnit": "ms", "traceEvents": [
{"name": "thread_name", "ph": "M", "pid": 1, "tid": 1, "args": {"name": "engine"}},
{"name": "thread_name", "ph": "M", "pid": 1, "tid": 2, "args": {"name": "device"}})";

    const auto first = std::ranges::min_element(spans, {}, &TraceSpan::start);
    for (const TraceSpan& span : spans) {
        const double start = std::chrono::duration<double, std::micro>(span.start - first->start).count();
        text += fmt::format(
            ",\n"
            R"({{"name": {}, "cat": "{}", "ph": "X", "ts": {:.3f}, "dur": {:.3f}, "pid": 1, "tid": {}, )",
            jsonString(span.name), categories[static_cast<std::size_t>(span.kind)], start,
            span.milliseconds() * 1000, span.onDevice ? 2 : 1);
        text +=
            fmt::format(R"("args": {{"for": {}{}}}}})", span.step.empty() ? "null" : jsonString(span.step),
                        span.bytes > 0      ? fmt::format(R"(, "bytes": {})", span.bytes)
                        : span.launches > 0 ? fmt::format(R"(, "launches": {})", span.launches)
                                            : "");
    }
    return text + "\n]}\n";
}

} // namespace loupe
