#include "kernels/where.h"

#include <algorithm>

#include "kernels/opencl/device.h"

namespace loupe::opencl {
namespace {

constexpr std::int32_t runLength = 64;

/// Shape, as where.cl declares it.
struct DeviceShape {
    std::int32_t rank;
    std::int32_t extents[maxRank];
};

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

Found where(const Context& context, const WhereParams& params, const Buffer& mask) {
    Device& device = Device::of(context);
    const Index size = elementCount(params.shape);
    if (size == 0) return {device.allocate(0), 0};

    const Index runs = divideUp(size, runLength);
    const Buffer starts = device.allocate(runs * sizeof(std::int32_t));
    device.launch(context, {"where"}, "count_runs", {runs, runLength},
                  {int32(runs), runLength, int32(size), mask, starts});
    const Index count =
        device.await<std::int32_t>(context, scan(context, starts, runs), "the count of where");

    DeviceShape shape{int32(std::ssize(params.shape)), {}};
    std::ranges::transform(params.shape, shape.extents, int32);
    const Buffer indices = device.allocate(whereResultBytes(params, count));
    device.launch(context, {"where"}, "compact", {runs, runLength},
                  {int32(runs), runLength, int32(size), shape, mask, starts, indices});
    return {indices, count};
}

} // namespace loupe::opencl
