#include <algorithm>
#include <cmath>

#include "engine/analysis/relations/value_fits.h"

namespace loupe::relations {
namespace {

double sigmoidOf(double x) {
    return 1 / (1 + std::exp(-x));
}

double logitOf(double x) {
    return x <= 0 ? -INFINITY : x >= 1 ? INFINITY : std::log(x / (1 - x));
}

double expOf(double x) {
    return std::exp(x);
}

double logOf(double x) {
    return x <= 0 ? -INFINITY : std::log(x);
}

/// Each rises, so it carries the ends of a range to the ends of its image.
struct Function {
    const char* name;
    double (*forward)(double);
    double (*backward)(double);
    /// These bound what it takes, and what it gives.
    std::pair<double, double> domain, range;
    const char* phrase;
    const char* because;
};

constexpr std::pair<double, double> anyNumber{-INFINITY, INFINITY}, positive{0, INFINITY}, unitRange{0, 1};
constexpr const char* sigmoidCause =
    "One side holds logits: an export often stops before the sigmoid, or the code applies a second one.";
constexpr const char* expCause =
    "One side holds logarithms, as a head does for box sizes until they are decoded.";
constexpr std::array knownFunctions{
    Function{"sigmoid", sigmoidOf, logitOf, anyNumber, unitRange, "after a sigmoid", sigmoidCause},
    Function{"logit", logitOf, sigmoidOf, unitRange, anyNumber, "before its sigmoid", sigmoidCause},
    Function{"exp", expOf, logOf, anyNumber, positive, "after exp", expCause},
    Function{"log", logOf, expOf, positive, anyNumber, "before its exp", expCause},
};

bool isWithin(double value, const std::pair<double, double>& bounds) {
    return value >= bounds.first && value <= bounds.second;
}

bool explains(const Function& function, const Pair& pair) {
    return isWithin(pair.source, function.domain) &&
           pair.target >= function.forward(pair.source - pair.sourceSlack) - pair.targetSlack &&
           pair.target <= function.forward(pair.source + pair.sourceSlack) + pair.targetSlack;
}

/// Carries a value and its slack through `map`, and returns whether both stay finite.
bool carry(double (*map)(double), double& value, double& slack) {
    const double mapped = map(value);
    slack = std::max(mapped - map(value - slack), map(value + slack) - mapped) + 2e-7 * std::abs(mapped);
    value = mapped;
    return std::isfinite(slack);
}

Relation functionRelation(const Function& function, const Pairs& pairs, std::optional<std::size_t> axis = {},
                          const std::vector<bool>& places = {}) {
    Relation relation{"sigmoid", function.phrase, function.because, {{"function", function.name}}};
    std::optional<Tensor> mask;
    if (axis) {
        relation.phrase += " in " + placesText(pairs, *axis, places);
        relation.numbers["only"] = placesText(pairs, *axis, places);
        relation.fitted = 1;
        mask = pairs.operand({places.begin(), places.end()}, axis, DType::Bool);
    }
    relation.write = [mask, name = std::string(function.name), dtype = pairs.dtype,
                      one = Tensor::scalar(pairs.floatType(), 1)](StepWriter& writer,
                                                                  const Reference& given) {
        const Reference x = asFloat(writer, given, dtype);
        const auto odds = [&] {
            const Reference rest = writer.add("subtract", {{"x", writer.literal("one", one)}, {"y", x}});
            return writer.add("divide", {{"x", x}, {"y", rest}});
        };
        const Reference result = name == "logit" ? writer.apply("log", odds()) : writer.apply(name, x);
        if (!mask) return result;
        return writer.add("select",
                          {{"condition", writer.literal("places", *mask)}, {"x", result}, {"y", x}});
    };
    return relation;
}

} // namespace

std::optional<Relation> functionThrough(const Pairs& pairs) {
    for (const std::optional<std::size_t> axis : pairs.channelAxes()) {
        const std::vector<std::vector<Pair>> slices = pairs.slices(axis);
        for (const Function& function : knownFunctions) {
            std::vector<bool> places;
            for (const std::vector<Pair>& slice : slices) {
                const bool isEqual =
                    std::ranges::all_of(slice, [](const Pair& pair) { return pair.admits(pair.source); });
                if (!isEqual && !std::ranges::all_of(slice, std::bind_front(explains, function))) break;
                places.push_back(!isEqual);
            }
            if (places.size() == slices.size() && std::ranges::count(places, true) > 0)
                return functionRelation(function, pairs, axis, places);
        }
    }
    return std::nullopt;
}

std::vector<Guess> functionsAsFirstLink(const Pairs& pairs) {
    std::vector<Guess> guesses;
    for (const Function& function : knownFunctions) {
        if (!std::ranges::all_of(pairs.list,
                                 [&](const Pair& pair) { return isWithin(pair.source, function.domain); }))
            continue;
        Pairs after{{}, pairs.shape, pairs.floatType(), pairs.levels};
        for (Pair pair : pairs.list) {
            if (carry(function.forward, pair.source, pair.sourceSlack)) after.list.push_back(pair);
        }
        if (2 * after.list.size() > pairs.list.size())
            guesses.push_back({functionRelation(function, pairs), std::move(after)});
    }
    return guesses;
}

std::vector<Guess> functionsAsLastLink(const Pairs& pairs) {
    std::vector<Guess> guesses;
    for (const Function& function : knownFunctions) {
        if (!std::ranges::all_of(pairs.list,
                                 [&](const Pair& pair) { return isWithin(pair.target, function.range); }))
            continue;
        Pairs before{{}, pairs.shape, pairs.floatType()};
        for (Pair pair : pairs.list) {
            if (carry(function.backward, pair.target, pair.targetSlack)) before.list.push_back(pair);
        }
        if (2 * before.list.size() > pairs.list.size())
            guesses.push_back({functionRelation(function, before), std::move(before)});
    }
    return guesses;
}

} // namespace loupe::relations
