#include "kernels/elementwise.h"

#include <cmath>

#include "kernels/cpu/operand.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {

// These are plain loops, which the compiler vectorises for each target: Highway lacks several of these
// operations for bytes and for 64-bit integers.
template <class Out, class T, class Function>
HWY_INLINE void map(const T* HWY_RESTRICT x, const T* HWY_RESTRICT y, void* result, Index count,
                    Function function) {
    Out* HWY_RESTRICT out = static_cast<Out*>(result);
    for (Index i = 0; i < count; ++i) out[i] = static_cast<Out>(function(x[i], y[i]));
}

template <class T>
void combine(Binary function, const void* left, const void* right, void* result, Index count) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
    using Flag = std::uint8_t;
    const auto* x = static_cast<const T*>(left);
    const auto* y = static_cast<const T*>(right);
    switch (function) {
        case Binary::Add: return map<T>(x, y, result, count, [](Wrapping a, Wrapping b) { return a + b; });
        case Binary::Subtract:
            return map<T>(x, y, result, count, [](Wrapping a, Wrapping b) { return a - b; });
        case Binary::Multiply:
            return map<T>(x, y, result, count, [](Wrapping a, Wrapping b) { return a * b; });
        case Binary::Divide:
            if constexpr (std::is_floating_point_v<T>)
                map<T>(x, y, result, count, [](T a, T b) { return a / b; });
            return;
        case Binary::Minimum:
            return map<T>(x, y, result, count, [](T a, T b) { return ((b < a) | std::isnan(b)) ? b : a; });
        case Binary::Maximum:
            return map<T>(x, y, result, count, [](T a, T b) { return ((b > a) | std::isnan(b)) ? b : a; });
        case Binary::Quotient: return map<T>(x, y, result, count, quotientOf<T>);
        case Binary::Remainder: return map<T>(x, y, result, count, remainderOf<T>);
        case Binary::Power:
            if constexpr (std::is_floating_point_v<T>)
                map<T>(x, y, result, count, [](T a, T b) { return powerOf(a, b); });
            return;
        case Binary::Greater: return map<Flag>(x, y, result, count, [](T a, T b) { return a > b; });
        case Binary::GreaterEqual: return map<Flag>(x, y, result, count, [](T a, T b) { return a >= b; });
        case Binary::Equal: return map<Flag>(x, y, result, count, [](T a, T b) { return a == b; });
    }
}

void combineChunk(const BinaryParams& params, const void* x, const void* y, void* result, Index count) {
    const auto typed = visitComputeType(params.dtype, []<class T>(T) { return &combine<T>; });
    typed(params.function, x, y, result, count);
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(combineChunk);

Buffer binary(const Context& context, const BinaryParams& params, const Buffer& x, const Buffer& y) {
    const int bytes = sizeOf(params.dtype);
    const Buffer result = Buffer::allocate(params.walk.count() * params.resultBytes());
    context.forTiles(params.walk.count(), 2 * bytes + params.resultBytes(), [&](Index begin, Index end) {
        Operand xs(params.walk, 0, x, bytes);
        Operand ys(params.walk, 1, y, bytes);
        const auto combine = HWY_DYNAMIC_DISPATCH(combineChunk);
        for (Index at = begin; at < end; at += chunkSize) {
            const Index count = std::min(chunkSize, end - at);
            combine(params, xs.read(at, count), ys.read(at, count),
                    result.as<char>() + at * params.resultBytes(), count);
        }
    });
    return result;
}

} // namespace loupe::cpu
#endif
