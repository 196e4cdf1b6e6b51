#include <algorithm>
#include <cmath>

#include "kernels/host/cast_text.h"

namespace loupe::host {
namespace {

/// Text is parsed as the dtype on the `other` side of the cast, so that text which reads back counts as
/// exact.
ParsedNumber elementOf(DType dtype, DType other, const Buffer& buffer, Index i, bool isResult) {
    if (dtype == DType::String) {
        ParsedNumber number =
            parseNumber(buffer.as<std::string_view>()[i], isResult ? partOf(other) : dtype).value();
        if (isResult && isNarrowFloat(other)) number.real = roundToFloat(other, number.real);
        return number;
    }
    if (!isComplex(dtype)) return {loadExact(dtype, buffer.data(), i), 0, !isFloat(dtype)};
    return {loadExact(partOf(dtype), buffer.data(), 2 * i),
            loadExact(partOf(dtype), buffer.data(), 2 * i + 1), false};
}

Change floatChange(DType target, Exact source, Exact result) {
    if (std::isnan(source)) return Change::None;
    if (!std::isfinite(result)) return Change::Overflowed;
    if (result == 0) return Change::FlushedToZero;
    const bool wouldOverflow = isFloat(target) && std::fabs(source) > std::fabs(result) &&
                               !std::isfinite(roundToFloat(target, source));
    return wouldOverflow ? Change::Saturated : Change::Rounded;
}

Change integerChange(const CastParams& params, const ParsedNumber& source, Exact result) {
    if (std::isnan(source.real)) return Change::NanLost;
    const Exact whole = params.nearestInteger ? std::rint(source.real) : std::trunc(source.real);
    const Exact nearest = std::clamp(whole, lowestOf(params.to), highestOf(params.to));
    if (params.to == DType::Bool) return std::fabs(source.real) < 1 ? Change::Rounded : Change::Saturated;
    if (result == whole) return Change::Rounded;

    // A wrapped value can land on the limit by chance, so the rule decides and not the result alone.
    bool wraps = params.wrapIntegers;
    if (!source.isInteger)
        wraps = params.viaInteger ? wraps && params.to != *params.viaInteger : params.wrapFloats;
    return !wraps && result == nearest ? Change::Saturated : Change::Wrapped;
}

Change changeOf(const CastParams& params, const ParsedNumber& source, const ParsedNumber& result) {
    const DType target = partOf(params.to);
    const bool keepsImaginary = isComplex(params.to) || target == DType::String;
    if (!keepsImaginary && source.imaginary != 0) return Change::ImaginaryDropped;
    if (isInteger(target) || target == DType::Bool) {
        return source.real == result.real ? Change::None : integerChange(params, source, result.real);
    }
    const auto partChange = [&](Exact before, Exact after) {
        return before == after ? Change::None : floatChange(target, before, after);
    };
    return std::max(partChange(source.real, result.real), partChange(source.imaginary, result.imaginary));
}

} // namespace

CastDamage castDamage(const Context& context, const CastParams& params, const Buffer& x, const Buffer& y) {
    const CastDamage damage{Buffer::zeros(params.count), Buffer::zeros(params.count * sizeof(double))};
    if (params.from == params.to) return damage;
    context.forTiles(params.count, 32, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const ParsedNumber source = elementOf(params.from, params.to, x, i, false);
            const ParsedNumber result = elementOf(params.to, params.from, y, i, true);
            const Change change = changeOf(params, source, result);
            damage.change.as<Change>()[i] = change;
            if (change != Change::None)
                damage.error.as<double>()[i] = static_cast<double>(result.real - source.real);
        }
    });
    return damage;
}

} // namespace loupe::host
