#include "kernels/where.h"

#include <algorithm>

namespace loupe::reference {

WhereResult where(const Context& context, const WhereParams& params, const Buffer& mask) {
    const auto* isSet = mask.as<std::uint8_t>();
    const Index size = elementCount(params.shape);
    const Index count = size - std::count(isSet, isSet + size, 0);
    const Shape strides = stridesOf(params.shape);
    const Buffer indices = Buffer::allocate(whereResultBytes(params, count));

    auto* next = indices.as<Index>();
    context.forTiles(size, 1, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            if (isSet[i] == 0) continue;
            for (std::size_t axis = 0; axis < strides.size(); ++axis)
                *next++ = i / strides[axis] % params.shape[axis];
        }
    });
    return {indices, count};
}

} // namespace loupe::reference
