#include "engine/analysis/relations/line_fit.h"

#include <algorithm>
#include <cmath>

#include "engine/io/text/cells.h"

namespace loupe::relations {
namespace {

constexpr int mostDigits = 9;

/// These are the weighted sums of a least-squares fit, in which a loosely known pair counts for little.
struct Moments {
    explicit Moments(std::span<const Pair> pairs) {
        const double tightest = std::ranges::min(pairs, {}, &Pair::targetSlack).targetSlack;
        const auto weightOf = [&](const Pair& pair) {
            return pair.targetSlack == tightest ? 1 : std::pow(tightest / pair.targetSlack, 2);
        };
        double total = 0;
        for (const Pair& pair : pairs) {
            total += weightOf(pair);
            source += weightOf(pair) * pair.source;
            target += weightOf(pair) * pair.target;
        }
        source /= total;
        target /= total;
        for (const Pair& pair : pairs) {
            variance += weightOf(pair) * (pair.source - source) * (pair.source - source) / total;
            covariance += weightOf(pair) * (pair.source - source) * (pair.target - target) / total;
        }
    }

    Line withScale(double scale) const { return {scale, target - scale * source}; }
    double scaleWithoutOffset() const {
        return (covariance + source * target) / (variance + source * source);
    }

    double source = 0, target = 0, variance = 0, covariance = 0;
};

/// People divide by round numbers as often as they multiply by them.
template <class Fits>
std::optional<double> shortestScale(double scale, Fits fits) {
    for (int digits = 1; digits <= mostDigits; ++digits) {
        for (const double rounded : {toDigits(scale, digits), 1 / toDigits(1 / scale, digits)}) {
            if (fits(rounded)) return rounded;
        }
    }
    return std::nullopt;
}

} // namespace

double toDigits(double number, int digits) {
    return numberInText(fmt::format("{:.{}g}", number, digits)).value_or(number);
}

bool Line::fits(std::span<const Pair> pairs) const {
    return std::ranges::all_of(
        pairs, [&](const Pair& pair) { return pair.admits(pair.source * scale + offset, scale); });
}

std::optional<Line> lineThrough(std::span<const Pair> pairs) {
    if (Line{}.fits(pairs)) return Line{};
    const Moments moments(pairs);
    const auto [low, high] = std::ranges::minmax(pairs, {}, &Pair::source);
    const bool isFlat = low.source == high.source;
    Line line = moments.withScale(isFlat ? 1 : moments.covariance / moments.variance);
    const double tightest = std::ranges::min(pairs, {}, &Pair::targetSlack).targetSlack;
    if (!line.fits(pairs) || (!isFlat && std::abs(line.scale) * (high.source - low.source) < 4 * tightest))
        return std::nullopt;

    const auto fitsAlone = [&](double scale) { return Line{scale, 0}.fits(pairs); };
    if (!isFlat && fitsAlone(moments.scaleWithoutOffset()))
        return Line{shortestScale(moments.scaleWithoutOffset(), fitsAlone).value_or(line.scale), 0};
    const auto fitsWithOffset = [&](double scale) { return moments.withScale(scale).fits(pairs); };
    line = moments.withScale(shortestScale(line.scale, fitsWithOffset).value_or(line.scale));
    // A mean is subtracted before the scale as often as an offset is added after it.
    for (int digits = 1; digits <= mostDigits; ++digits) {
        for (const double offset :
             {toDigits(line.offset, digits), toDigits(line.offset / line.scale, digits) * line.scale}) {
            if (Line{line.scale, offset}.fits(pairs)) return Line{line.scale, offset};
        }
    }
    return line;
}

} // namespace loupe::relations
