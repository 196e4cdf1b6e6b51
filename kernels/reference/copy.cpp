#include "kernels/copy.h"

namespace loupe::reference {
namespace {

Buffer copyEach(const Context& context, Index count, Index bytes, const Buffer& x,
                const std::function<Index(Index)>& sourceOf) {
    const Buffer result = Buffer::allocate(count * bytes);
    context.forTiles(count, 2 * bytes, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            std::memcpy(result.as<char>() + i * bytes, x.as<char>() + sourceOf(i) * bytes, bytes);
        }
    });
    return result;
}

} // namespace

Buffer copy(const Context& context, const CopyParams& params, const Buffer& x) {
    return copyEach(context, params.walk.count(), params.elementBytes, x,
                    [&](Index i) { return params.first + params.walk.offset(0, i); });
}

Buffer gather(const Context& context, const GatherParams& params, const Buffer& x, const Buffer& indices) {
    return copyEach(context, params.resultCount(), sizeOf(params.dtype), x, [&](Index i) {
        const Index row = i / params.inner;
        const Index picked = indices.as<Index>()[row % params.picks];
        return (row / params.picks * params.extent + picked) * params.inner + i % params.inner;
    });
}

} // namespace loupe::reference
