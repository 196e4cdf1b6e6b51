#include "kernels/cast.h"

#include <limits>

#include "kernels/cpu/cast_float32.h"
#include "kernels/cpu/narrow_float.h"
#include "kernels/cpu/operand.h"
#include "kernels/cpu/streaming.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cast.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::cpu::HWY_NAMESPACE {

// A chunk is widened without loss to float, double or a 64-bit integer, and narrowed from there, so there is
// a loop for each dtype and not for each pair. The loops have no branches; the compiler vectorises them for
// each target.

template <class To, class From, class Function>
HWY_INLINE To* map(const From* HWY_RESTRICT from, void* target, Index count, Function function) {
    To* HWY_RESTRICT to = static_cast<To*>(target);
    for (Index i = 0; i < count; ++i) to[i] = static_cast<To>(function(from[i]));
    return to;
}

template <class To, class From>
HWY_INLINE To* convert(const void* from, void* to, Index count) {
    return map<To>(static_cast<const From*>(from), to, count, [](From value) { return value; });
}

template <class To>
const To* widenIntegers(DType dtype, const void* from, void* to, Index count) {
    switch (dtype) {
        case DType::Int8: return convert<To, std::int8_t>(from, to, count);
        case DType::Int16: return convert<To, std::int16_t>(from, to, count);
        case DType::Int32: return convert<To, std::int32_t>(from, to, count);
        case DType::Int64: return convert<To, std::int64_t>(from, to, count);
        case DType::UInt16: return convert<To, std::uint16_t>(from, to, count);
        case DType::UInt32: return convert<To, std::uint32_t>(from, to, count);
        case DType::UInt64: return convert<To, std::uint64_t>(from, to, count);
        default: return convert<To, std::uint8_t>(from, to, count);
    }
}

template <class To, class Real>
void saturate(const Real* from, void* to, Index count) {
    constexpr To highest = std::numeric_limits<To>::max();
    constexpr auto lowest = static_cast<Real>(std::numeric_limits<To>::lowest());
    constexpr Real pastHighest = static_cast<Real>((highest >> 1) + 1) * 2;
    map<To>(from, to, count, [](Real value) {
        const Real number = std::isnan(value) ? 0 : value;
        const Real raised = number < lowest ? lowest : number;
        if constexpr (sizeof(To) < 4) {
            return static_cast<std::int32_t>(raised > highest ? highest : raised);
        } else {
            const To inRange = static_cast<To>(raised < pastHighest ? raised : 0);
            return raised < pastHighest ? inRange : highest;
        }
    });
}

/// Converts one chunk between real dtypes.
class Converter {
public:
    explicit Converter(const CastParams& params) : params_(params) {
        if (isNarrowFloat(params.from)) source_.emplace(params.from, FloatRounding{});
        if (isNarrowFloat(params.to)) target_.emplace(params.to, params.floatRounding);
        if (isInteger(params.to)) {
            lowest_ = static_cast<std::int64_t>(lowestOf(params.to));
            highest_ = static_cast<std::uint64_t>(highestOf(params.to));
        }
    }

    void run(const void* x, void* y, Index count) {
        y_ = y;
        count_ = count;
        const DType from = params_.from;
        if (from == DType::Float32) return fromReals(static_cast<const float*>(x));
        if (from == DType::Float64) return fromReals(static_cast<const double*>(x));
        if (source_) return fromReals(widenFloats(x));
        if (isInteger(params_.to)) return fromIntegers(from, x);
        if (sizeOf(from) <= 2) return fromReals(widenIntegers<float>(from, x, first_, count));
        if (sizeOf(from) == 4) return fromReals(widenIntegers<double>(from, x, first_, count));
        fromReals(isSigned(from) ? toDoubles(static_cast<const std::int64_t*>(x))
                                 : toDoubles(static_cast<const std::uint64_t*>(x)));
    }

private:
    const float* widenFloats(const void* x) {
        const auto widen = [format = *source_](std::uint32_t bits) { return format.widen(bits); };
        if (sizeOf(params_.from) == 1)
            return map<float>(static_cast<const std::uint8_t*>(x), first_, count_, widen);
        return map<float>(static_cast<const std::uint16_t*>(x), first_, count_, widen);
    }

    template <class Integer>
    const double* toDoubles(const Integer* x) {
        if (params_.to != DType::Float64) {
            // Bits that a double would round away become one sticky bit, so that only the later cast rounds.
            return map<double>(x, first_, count_, [](Integer value) {
                const bool fits = (value >> 53) == 0 || (value >> 53) == Integer(-1);
                return fits ? value : (value | ((value & 0x7ff) + 0x7ff)) & ~Integer(0x7ff);
            });
        }
        if (!params_.floatRounding.towardZero) return convert<double, Integer>(x, first_, count_);
        return map<double>(x, first_, count_, [](Integer value) {
            const auto nearest = static_cast<double>(value);
            return std::fabs(Exact(nearest)) > std::fabs(Exact(value)) ? std::nextafter(nearest, 0.0)
                                                                       : nearest;
        });
    }

    void fromIntegers(DType from, const void* x) {
        const auto* wide = widenIntegers<std::uint64_t>(from, x, first_, count_);
        if (!params_.wrapIntegers) {
            const std::int64_t negativeBelow = isSigned(from) ? 0 : std::numeric_limits<std::int64_t>::min();
            wide = map<std::uint64_t>(
                wide, second_, count_, [=, lowest = lowest_, highest = highest_](std::uint64_t bits) {
                    const auto value = static_cast<std::int64_t>(bits);
                    const auto raised = static_cast<std::uint64_t>(value < lowest ? lowest : value);
                    return value < negativeBelow ? raised : bits > highest ? highest : bits;
                });
        }
        storeWrapped(wide);
    }

    void storeWrapped(const std::uint64_t* wide) {
        const int bytes = sizeOf(params_.to);
        if (bytes == 1) convert<std::uint8_t, std::uint64_t>(wide, y_, count_);
        if (bytes == 2) convert<std::uint16_t, std::uint64_t>(wide, y_, count_);
        if (bytes == 4) convert<std::uint32_t, std::uint64_t>(wide, y_, count_);
        if (bytes == 8) convert<std::uint64_t, std::uint64_t>(wide, y_, count_);
    }

    template <class Real>
    void fromReals(const Real* x) {
        if (params_.to == DType::Bool) {
            map<std::uint8_t>(x, y_, count_, [](Real value) { return value != 0; });
        } else if (isInteger(params_.to)) {
            toIntegers(params_.nearestInteger
                           ? map<Real>(x, second_, count_, [](Real value) { return std::rint(value); })
                           : x);
        } else if (params_.to == DType::Float64) {
            storeFloats<double>(x);
        } else if constexpr (std::is_same_v<Real, double>) {
            fromReals(toFloats(x));
        } else if (target_) {
            const auto narrow = [format = *target_](float value) { return format.narrow(value); };
            if (sizeOf(params_.to) == 1) map<std::uint8_t>(x, y_, count_, narrow);
            if (sizeOf(params_.to) == 2) map<std::uint16_t>(x, y_, count_, narrow);
        } else {
            storeFloats<float>(x);
        }
    }

    template <class To, class Real>
    void storeFloats(const Real* x) {
        const To limit = params_.floatRounding.saturate ? std::numeric_limits<To>::max() : INFINITY;
        map<To>(x, y_, count_, [limit](To value) {
            const To lowered = value > limit ? limit : value;
            return lowered < -limit ? -limit : lowered;
        });
    }

    /// On the way to a narrower float this rounds to odd, so that the two roundings give what one would.
    const float* toFloats(const double* x) {
        const bool nearest = target_ ? params_.viaFloat32 : !params_.floatRounding.towardZero;
        if (nearest) return convert<float, double>(x, second_, count_);
        return map<float>(x, second_, count_, [sticky = target_ ? 1U : 0U](double value) {
            const auto rounded = static_cast<float>(value);
            const std::uint32_t truncated =
                std::bit_cast<std::uint32_t>(rounded) - (std::fabs(double{rounded}) > std::fabs(value));
            return std::bit_cast<float>(truncated | (rounded != value ? sticky : 0));
        });
    }

    template <class Via, class Real>
    const Via* toViaIntegers(const Real* x) {
        constexpr auto lowest = static_cast<Real>(std::numeric_limits<Via>::lowest());
        return map<Via>(x, third_, count_,
                        [](Real value) { return ((value > lowest) & (value < -lowest)) ? value : lowest; });
    }

    template <class Real>
    void toIntegers(const Real* x) {
        if (params_.viaInteger == DType::Int32)
            return fromIntegers(DType::Int32, toViaIntegers<std::int32_t>(x));
        if (params_.viaInteger) return fromIntegers(DType::Int64, toViaIntegers<std::int64_t>(x));
        if (params_.wrapFloats) {
            return storeWrapped(map<std::uint64_t>(x, third_, count_, [](double value) -> std::uint64_t {
                if (std::fabs(value) < 0x1p63) return static_cast<std::int64_t>(value);
                const auto low = std::isfinite(value)
                                     ? static_cast<std::uint64_t>(std::fmod(std::fabs(value), 0x1p64))
                                     : 0;
                return value < 0 ? 0 - low : low;
            }));
        }
        switch (params_.to) {
            case DType::Int8: return saturate<std::int8_t>(x, y_, count_);
            case DType::Int16: return saturate<std::int16_t>(x, y_, count_);
            case DType::Int32: return saturate<std::int32_t>(x, y_, count_);
            case DType::Int64: return saturate<std::int64_t>(x, y_, count_);
            case DType::UInt8: return saturate<std::uint8_t>(x, y_, count_);
            case DType::UInt16: return saturate<std::uint16_t>(x, y_, count_);
            case DType::UInt32: return saturate<std::uint32_t>(x, y_, count_);
            default: return saturate<std::uint64_t>(x, y_, count_);
        }
    }

    CastParams params_;
    std::optional<NarrowFloat> source_, target_;
    std::int64_t lowest_ = 0;
    std::uint64_t highest_ = 0;
    void* y_ = nullptr;
    Index count_ = 0;
    alignas(64) std::byte first_[chunkSize * 8], second_[chunkSize * 8], third_[chunkSize * 8];
};

/// Converts the parts of complex numbers as reals, and then picks from or spreads them.
void castComplexChunk(const CastParams& params, Converter& converter, const char* x, char* y, Index count) {
    alignas(64) char parts[chunkSize * 8];
    const int bytes = sizeOf(partOf(params.to));
    const bool fromComplex = isComplex(params.from);
    const bool toComplex = isComplex(params.to);
    converter.run(x, fromComplex && toComplex ? y : parts, fromComplex ? 2 * count : count);
    if (fromComplex && toComplex) return;

    if (toComplex) std::memset(y, 0, 2 * count * bytes);
    const bool eitherPart = params.to == DType::Bool && !params.realPartOnly;
    for (Index i = 0; i < count; ++i) {
        std::memcpy(y + (toComplex ? 2 * i : i) * bytes, parts + (toComplex ? i : 2 * i) * bytes, bytes);
        if (eitherPart) y[i] |= parts[2 * i + 1];
    }
}

void castTile(const CastParams& params, const char* x, char* y, Index begin, Index end) {
    CastParams ofParts = params;
    ofParts.from = partOf(params.from);
    ofParts.to = partOf(params.to);
    Converter converter(ofParts);

    const bool complex = isComplex(params.from) || isComplex(params.to);
    const Index step = complex ? chunkSize / 2 : chunkSize;
    for (Index at = begin; at < end; at += step) {
        const char* from = x + at * sizeOf(params.from);
        char* to = y + at * sizeOf(params.to);
        if (complex) {
            castComplexChunk(params, converter, from, to, std::min(step, end - at));
        } else {
            converter.run(from, to, std::min(step, end - at));
        }
    }
}

} // namespace loupe::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe::cpu {

HWY_EXPORT(castTile);

Buffer cast(const Context& context, const CastParams& params, const Buffer& x) {
    const Buffer y = Buffer::allocate(params.count * sizeOf(params.to));
    const auto convert = HWY_DYNAMIC_DISPATCH(castTile);
    forStretches(context, params.count, sizeOf(params.from) + sizeOf(params.to), [&](Index begin, Index end) {
        const Index rest = castFloat32Directly(params, x, y, begin, end);
        if (rest < end) convert(params, x.as<char>(), y.as<char>(), rest, end);
    });
    return y;
}

} // namespace loupe::cpu
#endif
