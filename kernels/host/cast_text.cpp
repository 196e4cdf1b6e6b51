#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/error.h"
#include "kernels/host/cast_text.h"
#include "kernels/string_buffer.h"

namespace loupe::host {
namespace {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

template <class T>
std::optional<T> parseEntire(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

/// Parsing straight into the target, where the library can, avoids a second rounding.
std::optional<Exact> parseReal(std::string_view text, DType target) {
    text = trimmed(text);
    if (text == "true" || text == "True") return 1;
    if (text == "false" || text == "False") return 0;
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    if (const auto single = parseEntire<float>(text); single && target == DType::Float32) return *single;
    if (const auto wide = parseEntire<double>(text); wide && target == DType::Float64) return *wide;
    return parseEntire<Exact>(text);
}

std::string shortestText(DType dtype, Exact value) {
    if (dtype == DType::Float32) return fmt::format("{}", static_cast<float>(value));
    const auto wide = static_cast<double>(value);
    for (int digits = 0; isNarrowFloat(dtype) && std::isfinite(wide); ++digits) {
        const double shortened = *parseEntire<double>(fmt::format("{:.{}e}", wide, digits));
        if (roundToFloat(dtype, shortened) == value) return fmt::format("{}", shortened);
    }
    return fmt::format("{}", wide);
}

std::string realText(DType dtype, Exact value, FloatText style) {
    if (dtype == DType::Bool && style == FloatText::Shortest) return value != 0 ? "true" : "false";
    if (isSigned(dtype)) return std::to_string(static_cast<std::int64_t>(value));
    if (!isFloat(dtype)) return std::to_string(static_cast<std::uint64_t>(value));
    if (std::isnan(value)) return style == FloatText::EightDigits ? "NaN" : "nan";
    if (style == FloatText::Shortest) return shortestText(dtype, value);
    if (style == FloatText::SixDecimals) return fmt::format("{:f}", static_cast<double>(value));
    if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
    return fmt::format("{:.8g}", static_cast<double>(value));
}

Buffer toText(const Context& context, const TextCastParams& params, const Buffer& x) {
    const DType from = params.cast.from;
    std::vector<std::string> texts = blankStrings(params.cast.count);
    context.forTiles(params.cast.count, sizeof(std::string), [&](Index begin, Index end) {
        const auto partText = [&](Index i) {
            return realText(partOf(from), loadExact(partOf(from), x.data(), i), params.floatText);
        };
        for (Index i = begin; i < end; ++i) {
            if (!isComplex(from)) {
                texts[i] = partText(i);
                continue;
            }
            const std::string imaginary = partText(2 * i + 1);
            texts[i] = partText(2 * i) + (imaginary.starts_with('-') ? "" : "+") + imaginary + 'j';
        }
    });
    return bufferOfStrings(std::move(texts));
}

Buffer fromText(const Context& context, const CastParams& params, const Buffer& x) {
    const DType part = partOf(params.to);
    const DType parseAs = params.floatRounding.towardZero ? DType::String : part;
    const Buffer y = Buffer::allocate(params.count * sizeOf(params.to));
    // This runs on one thread, so that the error names the first bad element.
    for (Index i = 0; i < params.count; ++i) {
        throwIfCancelled(context.stop);
        const std::string_view text = x.as<std::string_view>()[i];
        const auto number = parseNumber(text, parseAs);
        if (!number) fail("element {} is \"{}\", which is not a number", i, text.substr(0, 60));
        const Exact real = reference::castValue(params, number->real, !number->isInteger);
        if (isComplex(params.to)) {
            storeExact(part, y.data(), 2 * i, real);
            storeExact(part, y.data(), 2 * i + 1, reference::castValue(params, number->imaginary, true));
        } else {
            storeExact(part, y.data(), i, part == DType::Bool && number->imaginary != 0 ? 1 : real);
        }
    }
    return y;
}

} // namespace

std::optional<ParsedNumber> parseNumber(std::string_view text, DType target) {
    text = trimmed(text);
    if (const auto real = parseReal(text, target)) {
        return ParsedNumber{*real, 0, text.find_first_not_of("+-0123456789") == std::string_view::npos};
    }
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    if (!text.ends_with('j')) return std::nullopt;
    text.remove_suffix(1);

    // The imaginary part starts at the last sign that is not an exponent's.
    std::size_t split = text.find_last_of("+-");
    if (split != std::string_view::npos && split > 0 && (text[split - 1] == 'e' || text[split - 1] == 'E')) {
        split = text.find_last_of("+-", split - 1);
    }
    if (split == std::string_view::npos) split = 0;
    const auto real = split == 0 ? Exact(0) : parseReal(text.substr(0, split), target);
    const auto imaginary = parseReal(text.substr(split), target);
    if (!real || !imaginary) return std::nullopt;
    return ParsedNumber{*real, *imaginary, false};
}

Buffer castText(const Context& context, const TextCastParams& params, const Buffer& x) {
    return params.cast.to == DType::String ? toText(context, params, x) : fromText(context, params.cast, x);
}

} // namespace loupe::host
