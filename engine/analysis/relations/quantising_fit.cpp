#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/analysis/relations/line_fit.h"
#include "engine/analysis/relations/value_fits.h"

namespace loupe::relations {
namespace {

/// A fitted scale is never exact, so a value this near the edge of a step, in steps, may fall either way.
constexpr double edgeOfAStep = 0.01, edgeOfAFittedStep = 0.15;
/// With fewer levels, a fitted scale could pass any threshold off as a rounding.
constexpr Index fewestFittedLevels = 8;

enum class Rounding { Nearest, Down, TowardZero };

double roundedBy(Rounding rounding, double value) {
    return rounding == Rounding::Nearest ? std::nearbyint(value)
           : rounding == Rounding::Down  ? std::floor(value)
                                         : std::trunc(value);
}

struct Quantiser {
    Levels levels;
    Rounding rounding = Rounding::Nearest;

    double unclipped(double value) const {
        return levels.origin + levels.step * roundedBy(rounding, (value - levels.origin) / levels.step);
    }
    double operator()(double value) const {
        return std::clamp(unclipped(value), levels.lowest, levels.highest);
    }
    bool clips(const Pair& pair) const {
        return std::abs(unclipped(pair.source) - (*this)(pair.source)) > levels.step / 2;
    }
    bool explains(const Pair& pair) const {
        const double edge = edgeOfAStep * levels.step + pair.sourceSlack;
        return pair.target >= (*this)(pair.source - edge) - pair.targetSlack &&
               pair.target <= (*this)(pair.source + edge) + pair.targetSlack;
    }
};

StepRecipe quantiserSteps(const Quantiser& quantiser, DType dtype) {
    return [quantiser, dtype](StepWriter& writer, const Reference& given) {
        const Levels& levels = quantiser.levels;
        const DType type = dtype == DType::Float64 ? dtype : DType::Float32;
        const auto by = [&](const char* op, const Reference& x, double number, double neutral) {
            return number == neutral ? x : writer.combine(op, x, Tensor::scalar(type, number));
        };
        Reference x =
            by("divide", by("subtract", asFloat(writer, given, dtype), levels.origin, 0), levels.step, 1);
        x = quantiser.rounding == Rounding::TowardZero
                ? asFloat(writer, writer.apply("cast", x, {{"to", "int32"}}), DType::Int32)
                : writer.apply(quantiser.rounding == Rounding::Down ? "floor" : "round", x);
        x = by("add", by("multiply", x, levels.step, 1), levels.origin, 0);
        return writer.apply("clip", x, {{"min", levels.lowest}, {"max", levels.highest}});
    };
}

/// Returns a sentence about the columns that are left with hardly any levels, or nothing.
std::string destroyedColumns(const Pairs& pairs) {
    constexpr std::size_t fewLevels = 3;
    const std::vector<std::optional<std::size_t>> axes = pairs.channelAxes();
    const std::optional<std::size_t> axis = axes[std::min<std::size_t>(1, axes.size() - 1)];
    std::vector<bool> destroyed;
    std::set<double> left;
    double highest = 0;
    for (const std::vector<Pair>& slice : pairs.slices(axis)) {
        std::set<double> sources, targets;
        for (const Pair& pair : slice) {
            sources.insert(pair.source);
            targets.insert(pair.target + 0.0);
        }
        destroyed.push_back(targets.size() <= fewLevels && sources.size() > 2 * fewLevels);
        if (!destroyed.back()) continue;
        left.merge(targets);
        highest = std::max({highest, -*sources.begin(), *sources.rbegin()});
    }
    if (left.empty()) return {};
    const bool spared = std::ranges::count(destroyed, false) > 0;
    return fmt::format(
        "That destroys {}: values up to {:.3g} all become {:.4g}.{}",
        spared ? placesText(pairs, *axis, destroyed) : "the detail", highest, fmt::join(left, " or "),
        spared ? " One scale shared by coordinates and scores does this; quantise them apart, or "
                 "leave the head in float."
               : "");
}

Relation quantisingRelation(const Quantiser& quantiser, const Pairs& pairs) {
    const Levels& levels = quantiser.levels;
    const auto clipped =
        std::ranges::count_if(pairs.list, [&](const Pair& pair) { return quantiser.clips(pair); });
    const char* rounding = quantiser.rounding == Rounding::Nearest ? ""
                           : quantiser.rounding == Rounding::Down  ? " down"
                                                                   : " toward zero";
    Relation relation{
        .kind = "quantised",
        .phrase =
            fmt::format("rounded{} to {}", rounding,
                        levels.step == 1 && levels.origin == 0 ? "whole numbers"
                                                               : "steps of " + numbersText({levels.step})),
        .because = destroyedColumns(pairs),
        .numbers = {{"scale", levels.step},
                    {"zero_point", std::round(-std::min(levels.lowest, 0.0) / levels.step) + 0.0},
                    {"lowest", levels.lowest},
                    {"highest", levels.highest}},
        .write = quantiserSteps(quantiser, pairs.dtype),
        .fitted = 1,
        .inputSlack = edgeOfAStep * levels.step};
    if (clipped > 0)
        relation.phrase += fmt::format(" and clipped to between {} and {}", numbersText({levels.lowest}),
                                       numbersText({levels.highest}));
    if (relation.because.empty())
        relation.because =
            fmt::format("One side went through integers, which loses differences below {}{}.",
                        numbersText({levels.step}), clipped > 0 ? " and all beyond that range" : "");
    return relation;
}

std::optional<Relation> plainQuantising(const Pairs& pairs) {
    for (const Rounding rounding : {Rounding::Nearest, Rounding::Down, Rounding::TowardZero}) {
        const Quantiser quantiser{*pairs.levels, rounding};
        if (!std::ranges::all_of(pairs.list, [&](const Pair& pair) { return quantiser.explains(pair); }))
            continue;
        const auto clipped =
            std::ranges::count_if(pairs.list, [&](const Pair& pair) { return quantiser.clips(pair); });
        if (4 * clipped <= 3 * std::ssize(pairs.list)) return quantisingRelation(quantiser, pairs);
    }
    return std::nullopt;
}

/// Stored integers and their real values are one relation, with a scale and a zero point.
Relation asStoredIntegers(const Affine& affine, const Relations& links, const Pairs& pairs) {
    const double scale = 1 / affine.scales.front(), offset = affine.offsets.front();
    const bool roundsDown = std::abs(std::remainder(offset, 1)) > 0.4;
    const double zeroPoint = std::round(offset + (roundsDown ? 0.5 : 0)) + 0.0;
    const std::string destroyed = destroyedColumns(pairs);
    return {
        .kind = "quantised",
        .phrase = fmt::format("quantised{} with a scale of {} and a zero point of {}",
                              roundsDown ? " by truncation," : "", numbersText({toDigits(scale, 4)}),
                              numbersText({zeroPoint})),
        .because = "One side holds stored integers, whose real values are (q − zero point) × scale." +
                   (destroyed.empty() ? "" : ' ' + destroyed),
        .numbers = {{"scale", scale}, {"zero_point", zeroPoint}},
        .write = [links](StepWriter& writer,
                         const Reference& x) { return links[1].write(writer, links[0].write(writer, x)); },
        .fitted = 3,
        .inputSlack = links[0].inputSlack};
}

std::optional<Relations> scaledQuantising(const Pairs& pairs) {
    const Levels& levels = *pairs.levels;
    Pairs inside{{}, pairs.shape, pairs.dtype};
    for (Pair pair : pairs.list) {
        pair.targetSlack = (0.5 + edgeOfAFittedStep / 2) * levels.step;
        if (std::abs(pair.target - std::midpoint(levels.lowest, levels.highest)) <
            (levels.highest - levels.lowest - levels.step) / 2)
            inside.list.push_back(pair);
    }
    const std::optional<Affine> affine =
        levels.used < fewestFittedLevels || inside.list.size() < 4 * fewestFittedLevels
            ? std::nullopt
            : affineThrough(inside);
    if (!affine) return std::nullopt;
    Pairs scaled{{}, pairs.shape, pairs.floatType()};
    const std::vector<std::vector<Pair>> slices = pairs.slices(affine->axis);
    double flattest = INFINITY;
    for (std::size_t i = 0; i < slices.size(); ++i) {
        flattest = std::min(flattest, std::abs(affine->scales[i]));
        for (Pair pair : slices[i]) {
            pair.source = pair.source * affine->scales[i] + affine->offsets[i];
            scaled.list.push_back(pair);
        }
    }
    Relations links{affineRelation(*affine, pairs), quantisingRelation({levels}, scaled)};
    links[0].inputSlack = edgeOfAFittedStep * levels.step / flattest;
    links[1].inputSlack = 0;
    if (levels.step == 1 && levels.origin == 0 && !affine->axis && affine->scales.front() > 0)
        return Relations{asStoredIntegers(*affine, links, pairs)};
    return links;
}

} // namespace

std::optional<Relations> quantisingThrough(const Pairs& pairs) {
    if (!pairs.levels) return std::nullopt;
    if (const auto plain = plainQuantising(pairs)) return Relations{*plain};
    return scaledQuantising(pairs);
}

std::optional<Relation> narrowingThrough(const Pairs& pairs) {
    if (std::ranges::all_of(pairs.list, [](const Pair& pair) { return pair.source == pair.target; }))
        return std::nullopt;
    for (const DType type : {DType::Float16, DType::BFloat16, DType::Float8E4M3, DType::Float8E5M2}) {
        const auto isRounded = [&](const Pair& pair) {
            return Tensor::scalar(type, pair.source).number(0) == pair.target;
        };
        if (!std::ranges::all_of(pairs.list, isRounded)) continue;
        const std::string name(nameOf(type));
        return Relation{
            .kind = "quantised",
            .phrase = "rounded to " + name,
            .because = fmt::format("One side was stored as {}, which keeps {} bits of each value.", name,
                                   infoOf(type).fractionBits + 1),
            .numbers = {{"dtype", name}},
            .write = [name](StepWriter& writer, const Reference& x) {
                return writer.apply("cast", x, {{"to", name}});
            }};
    }
    return std::nullopt;
}

} // namespace loupe::relations
