#include "kernels/copy.h"

#include "kernels/cpu/operand.h"

namespace loupe::cpu {

Buffer copy(const Context& context, const CopyParams& params, const Buffer& x) {
    const int bytes = params.elementBytes;
    const Buffer result = Buffer::allocate(params.walk.count() * bytes);
    context.forTiles(params.walk.count(), 2 * bytes, [&](Index begin, Index end) {
        copyWalk(params.walk, 0, bytes, x.as<char>() + params.first * bytes, begin, end,
                 result.as<char>() + begin * bytes);
    });
    return result;
}

Buffer gather(const Context& context, const GatherParams& params, const Buffer& x, const Buffer& indices) {
    const Index rowBytes = params.inner * sizeOf(params.dtype);
    const Buffer result = Buffer::allocate(params.outer * params.picks * rowBytes);
    context.forTiles(
        rowBytes == 0 ? 0 : params.outer * params.picks, 2 * rowBytes, [&](Index begin, Index end) {
            for (Index row = begin; row < end; ++row) {
                const Index source =
                    row / params.picks * params.extent + indices.as<Index>()[row % params.picks];
                std::memcpy(result.as<char>() + row * rowBytes, x.as<char>() + source * rowBytes, rowBytes);
            }
        });
    return result;
}

} // namespace loupe::cpu
