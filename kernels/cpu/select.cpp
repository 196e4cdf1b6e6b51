#include "kernels/select.h"

#include "kernels/cpu/operand.h"
#include "kernels/cpu/streaming.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/select.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D>
hn::Mask<D> loadCondition(D d, const std::uint8_t* condition) {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, D>(), condition);
    if constexpr (sizeof(hn::TFromD<D>) == 1) {
        return hn::Ne(bytes, hn::Zero(d));
    } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
        return hn::Ne(hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<std::uint32_t, D>(), bytes)), hn::Zero(d));
    } else {
        return hn::Ne(hn::PromoteTo(d, bytes), hn::Zero(d));
    }
}

/// Handles only whole vectors, and returns how many elements they covered.
template <class T>
Index blend(const std::uint8_t* condition, const void* x, const void* y, void* result, Index count,
            bool streams) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<Index>(hn::Lanes(d));
    Index i = 0;
    for (; i + lanes <= count; i += lanes) {
        const auto taken =
            hn::IfThenElse(loadCondition(d, condition + i), hn::LoadU(d, static_cast<const T*>(x) + i),
                           hn::LoadU(d, static_cast<const T*>(y) + i));
        if (streams) {
            hn::Stream(taken, d, static_cast<T*>(result) + i);
        } else {
            hn::Store(taken, d, static_cast<T*>(result) + i);
        }
    }
    return i;
}

/// `result` must be aligned to a vector.
void selectChunk(int bytes, const std::uint8_t* condition, const void* x, const void* y, char* result,
                 Index count, bool streams) {
    Index i = 0;
    if (bytes == 1) i = blend<std::uint8_t>(condition, x, y, result, count, streams);
    if (bytes == 2) i = blend<std::uint16_t>(condition, x, y, result, count, streams);
    if (bytes == 4) i = blend<std::uint32_t>(condition, x, y, result, count, streams);
    if (bytes == 8) i = blend<std::uint64_t>(condition, x, y, result, count, streams);
    for (; i < count; ++i) {
        std::memcpy(result + i * bytes, static_cast<const char*>(condition[i] != 0 ? x : y) + i * bytes,
                    bytes);
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(selectChunk);

Buffer select(const Context& context, const SelectParams& params, const Buffer& condition, const Buffer& x,
              const Buffer& y) {
    const int bytes = params.elementBytes;
    const Index size = params.walk.count();
    const Buffer result = Buffer::allocate(size * bytes);
    forStretches(context, size, 3 * bytes + 1, [&](Index begin, Index end) {
        Operand conditions(params.walk, 0, condition, 1);
        Operand xs(params.walk, 1, x, bytes);
        Operand ys(params.walk, 2, y, bytes);
        const auto blendChunk = HWY_DYNAMIC_DISPATCH(selectChunk);
        for (Index at = begin; at < end; at += chunkSize) {
            const Index count = std::min(chunkSize, end - at);
            blendChunk(bytes, static_cast<const std::uint8_t*>(conditions.read(at, count)),
                       xs.read(at, count), ys.read(at, count), result.as<char>() + at * bytes, count,
                       isStreamed(result));
        }
    });
    return result;
}

} // namespace loupe::cpu
#endif
