#include "kernels/where.h"

#include "kernels/divisor.h"
#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

constexpr std::int32_t runLength = 64;

/// Replaces each count with the sum of those before it, and returns a buffer that holds the total.
Buffer scan(const Context& context, const Buffer& counts, Index size) {
    Device& device = Device::of(context);
    const Index runs = divideUp(size, runLength);
    Buffer totals = device.allocate(runs * sizeof(std::int32_t));
    device.launch(context, {"where"}, "scan_runs", {runs, runLength},
                  {int32(runs), runLength, int32(size), counts, totals});
    if (runs == 1) return totals;
    Buffer total = scan(context, totals, runs);
    device.launch(context, {"where"}, "add_run_starts", {size}, {int32(size), runLength, counts, totals});
    return total;
}

} // namespace

WhereResult where(const Context& context, const WhereParams& params, const Buffer& mask) {
    Device& device = Device::of(context);
    const Index size = elementCount(params.shape);
    if (size == 0) return {device.allocate(0), 0};

    const Index wordCount = divideUp(size, 32);
    const Buffer words = device.allocate(wordCount * sizeof(std::uint32_t));
    const Buffer starts = device.allocate(wordCount * sizeof(std::int32_t));
    device.launch(context, {"where"}, "pack_words", {wordCount, 8},
                  {int32(wordCount), int32(size), mask, words, starts});
    const Index count =
        *device.await(context, scan(context, starts, wordCount), "the count of where").as<std::int32_t>();

    const Buffer indices = device.allocate(whereResultBytes(params, count));
    const Buffer extents =
        device.upload(Buffer::copyOf(std::vector<Divisor>(params.shape.begin(), params.shape.end())));
    const Index items = indices.bytes() == 0 ? 0 : device.isTunedForGpu() ? size : wordCount;
    device.launch(context, {"where"}, "compact", {items, device.isTunedForGpu() ? 4 : 32},
                  {int32(items), int32(std::ssize(params.shape)), extents, words, starts, indices});
    return {indices, count};
}

} // namespace loupe::opencl
