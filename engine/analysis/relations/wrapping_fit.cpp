#include <algorithm>
#include <cmath>

#include "engine/analysis/relations/value_fits.h"

namespace loupe::relations {
namespace {

constexpr std::array wrappingTypes{DType::Int8,   DType::UInt8, DType::Int16,
                                   DType::UInt16, DType::Int32, DType::UInt32};

double wrappedTo(DType type, double value) {
    const double span = std::ldexp(1, 8 * sizeOf(type)), lowest = isSigned(type) ? -span / 2 : 0;
    const double whole = std::trunc(value);
    return whole - span * std::floor((whole - lowest) / span);
}

bool areWhole(const Pairs& pairs) {
    return std::ranges::all_of(pairs.list,
                               [](const Pair& pair) { return pair.source == std::trunc(pair.source); });
}

/// The source becomes `source × factor + addend`, wrapped into the type.
struct Wrapping {
    DType type;
    double factor = 1, addend = 0;

    double operator()(double source) const { return wrappedTo(type, source * factor + addend); }
    bool wraps(const Pair& pair) const {
        return (*this)(pair.source) != std::trunc(pair.source * factor + addend);
    }
    bool explains(const Pairs& pairs) const {
        return std::ranges::all_of(pairs.list,
                                   [&](const Pair& pair) { return (*this)(pair.source) == pair.target; }) &&
               std::ranges::any_of(pairs.list, [&](const Pair& pair) { return wraps(pair); });
    }
};

Relation wrappingRelation(const Wrapping& wrapping, const Pairs& pairs) {
    const std::string type(nameOf(wrapping.type));
    const auto [low, high] = std::ranges::minmax(pairs.list, {}, &Pair::source);
    const bool isReread = wrapping.factor == 1 && wrapping.addend == 0 &&
                          high.source - low.source < std::ldexp(1, 8 * sizeOf(wrapping.type)) &&
                          (!isInteger(pairs.dtype) || sizeOf(pairs.dtype) == sizeOf(wrapping.type)) &&
                          low.source == std::trunc(low.source);
    std::string first;
    if (wrapping.factor != 1) first = fmt::format("times {}, ", wrapping.factor);
    if (wrapping.addend != 0)
        first = fmt::format("{} {}, ", wrapping.addend < 0 ? "minus" : "plus", std::abs(wrapping.addend));
    return {.kind = "wrapped",
            .phrase = isReread ? "with its bytes read as " + type : first + "wrapped around in " + type,
            .because = isReread
                           ? "One side takes the bytes as signed and the other as unsigned, as when a "
                             "uint8 buffer is fed to an int8 model, or read through char or a Java byte."
                           : fmt::format("Values out of {}'s range wrap around, and do not saturate.", type),
            .numbers = {{"dtype", type}, {"scale", wrapping.factor}, {"offset", wrapping.addend}},
            .write =
                [wrapping, type](StepWriter& writer, const Reference& given) {
                    Reference x = given;
                    if (wrapping.factor != 1 || wrapping.addend != 0)
                        x = writer.apply("cast", x, {{"to", "float64"}});
                    if (wrapping.factor != 1)
                        x = writer.combine("multiply", x, Tensor::scalar(DType::Float64, wrapping.factor));
                    if (wrapping.addend != 0)
                        x = writer.combine("add", x, Tensor::scalar(DType::Float64, wrapping.addend));
                    return writer.apply("cast", x, {{"to", type}, {"overflow", "wrap"}});
                },
            .fitted = first.empty() ? 0 : 1};
}

} // namespace

std::optional<Relation> wrappingThrough(const Pairs& pairs) {
    for (const DType type : wrappingTypes) {
        if (Wrapping{type}.explains(pairs)) return wrappingRelation({type}, pairs);
    }
    // Arithmetic on bytes overflows: a brightening, a mean subtracted, or a second product with 255.
    if (!areWhole(pairs)) return std::nullopt;
    const Pair& any = pairs.list.front();
    for (const DType type : {DType::UInt8, DType::Int8}) {
        const Wrapping shifted{type, 1, wrappedTo(DType::Int8, any.target - std::trunc(any.source))};
        if (shifted.explains(pairs)) return wrappingRelation(shifted, pairs);
        for (int factor = 2; factor < 256; ++factor) {
            const Wrapping scaled{type, static_cast<double>(factor)};
            if (scaled.explains(pairs)) return wrappingRelation(scaled, pairs);
        }
    }
    return std::nullopt;
}

std::vector<Guess> wrappingsAsFirstLink(const Pairs& pairs) {
    std::vector<Guess> guesses;
    if (!areWhole(pairs)) return guesses;
    for (const DType type : {DType::Int8, DType::UInt8}) {
        const Wrapping wrapping{type};
        if (std::ranges::none_of(pairs.list, [&](const Pair& pair) { return wrapping.wraps(pair); }))
            continue;
        Guess& guess = guesses.emplace_back(Guess{wrappingRelation(wrapping, pairs), pairs});
        guess.after.dtype = type;
        for (Pair& pair : guess.after.list) pair.source = wrapping(pair.source);
    }
    return guesses;
}

std::vector<Guess> wrappingsAsLastLink(const Pairs& pairs) {
    Pairs before{{}, pairs.shape, pairs.dtype}, bytes{{}, pairs.shape, DType::UInt8};
    for (Pair pair : pairs.list) {
        if (pair.target != wrappedTo(DType::Int8, pair.target)) return {};
        pair.target = wrappedTo(DType::UInt8, pair.target);
        before.list.push_back(pair);
        bytes.list.push_back({.source = pair.target});
    }
    Relation relation = wrappingRelation({DType::Int8}, bytes);
    // A product may fall just short of its whole number, which a cast would cut to the one below.
    relation.write = [cast = relation.write](StepWriter& writer, const Reference& x) {
        return cast(writer, writer.apply("round", x));
    };
    return {{relation, before}};
}

} // namespace loupe::relations
