#include "kernels/cpu/streaming.h"

#include <algorithm>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace loupe::cpu {

void copyToResult(void* target, const void* source, std::size_t bytes, [[maybe_unused]] bool streams) {
    auto* to = static_cast<char*>(target);
    const auto* from = static_cast<const char*>(source);
    std::size_t done = 0;
#ifdef __SSE2__
    constexpr std::size_t line = 64;
    if (streams) {
        done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
        std::memcpy(to, from, done);
        for (const std::size_t end = done + (bytes - done) / line * line; done < end;
             done += sizeof(__m128i)) {
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                             _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
        }
    }
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

void finishStreaming() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

void forStretches(const Context& context, Index count, Index bytesPerItem,
                  const std::function<void(Index, Index)>& stretch) {
    const Index length =
        1024 * std::clamp<Index>(count / 1024 / (16 * context.backend.threadCount()), 1, 128);
    context.forTiles(divideUp(count, length), length * bytesPerItem,
                     [&](Index first, Index end) { stretch(first * length, std::min(count, end * length)); });
}

} // namespace loupe::cpu
