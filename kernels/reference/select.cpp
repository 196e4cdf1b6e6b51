#include "kernels/select.h"

namespace loupe::reference {

Buffer select(const Context& context, const SelectParams& params, const Buffer& condition, const Buffer& x,
              const Buffer& y) {
    const Walk& walk = params.walk;
    const Index bytes = params.elementBytes;
    const Buffer result = Buffer::allocate(walk.count() * bytes);
    context.forTiles(walk.count(), 3 * bytes, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const char* taken = condition.as<std::uint8_t>()[walk.offset(0, i)] != 0
                                    ? x.as<char>() + walk.offset(1, i) * bytes
                                    : y.as<char>() + walk.offset(2, i) * bytes;
            std::memcpy(result.as<char>() + i * bytes, taken, bytes);
        }
    });
    return result;
}

} // namespace loupe::reference
