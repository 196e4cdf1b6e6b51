// This file is included once for each vector target, after Highway, whose toggle guards it.
#if defined(LOUPE_ORDERED_MAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_ORDERED_MAX_INL_H
#undef LOUPE_ORDERED_MAX_INL_H
#else
#define LOUPE_ORDERED_MAX_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Returns the maximum in which the earlier of two zeros stays, and a later NaN never wins.
template <class V>
HWY_INLINE V laterIfGreater(V earlier, V later) {
    // That is the rule of x86's own instruction. Other targets' Max differ.
    if constexpr (std::is_integral_v<hn::TFromV<V>> || (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4)) {
        return hn::Max(later, earlier);
    } else {
        return hn::IfThenElse(hn::Gt(later, earlier), later, earlier);
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
