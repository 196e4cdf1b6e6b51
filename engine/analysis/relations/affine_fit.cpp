#include <algorithm>
#include <cmath>

#include "engine/analysis/relations/line_fit.h"
#include "engine/analysis/relations/value_fits.h"

namespace loupe::relations {
namespace {

using Numbers = std::vector<double>;

/// This is a change of values that has a name.
struct KnownAffine {
    Numbers scales, offsets;
    std::string phrase, because;
};

/// Adds (x × unit − mean) / deviation and its inverse, in both orders of the channels.
void addStandardising(std::vector<KnownAffine>& known, double unit, Numbers mean, Numbers deviation,
                      const std::string& name, const std::string& because) {
    for (const char* order : {"", ", in reverse order"}) {
        KnownAffine there{{}, {}, name + order, because}, back = there;
        back.phrase = fmt::format("as it was before being {}", there.phrase);
        for (std::size_t channel = 0; channel < mean.size(); ++channel) {
            there.scales.push_back(unit / deviation[channel]);
            there.offsets.push_back(-mean[channel] / deviation[channel]);
            back.scales.push_back(deviation[channel] / unit);
            back.offsets.push_back(mean[channel] / unit);
        }
        known.insert(known.end(), {there, back});
        std::ranges::reverse(mean);
        std::ranges::reverse(deviation);
    }
}

std::vector<KnownAffine> makeKnownAffines() {
    const std::string byteRange =
        "One side divides pixels by 255 once more than the other: a loader such as "
        "ToTensor, or the model itself, may already do it.";
    const std::string signedRange =
        "One side feeds pixels from −1 to 1, as MobileNet and Inception want them.";
    const std::string standardised =
        "ImageNet's mean and deviation are applied once more on one side: left "
        "out of the other, or applied twice.";
    std::vector<KnownAffine> known{
        {{1 / 255.0}, {0}, "divided by 255", byteRange},
        {{255}, {0}, "times 255", byteRange},
        {{1 / 65025.0}, {0}, "divided by 255 twice", byteRange},
        {{65025}, {0}, "times 255 twice", byteRange},
        {{255 / 256.0}, {0}, "times 255/256", "One side divides by 256, and the other by 255."},
        {{256 / 255.0}, {0}, "times 256/255", "One side divides by 256, and the other by 255."},
        {{2}, {-1}, "times 2, minus 1", signedRange},
        {{0.5}, {0.5}, "plus 1, divided by 2", signedRange},
        {{1 / 127.5}, {-1}, "divided by 127.5, minus 1", signedRange},
        {{127.5}, {127.5}, "plus 1, times 127.5", signedRange},
        {{1 / 128.0}, {-127.5 / 128}, "minus 127.5, divided by 128", signedRange},
        {{1}, {-128}, "minus 128", "One side is uint8, and the other int8 with its zero moved."},
        {{1}, {128}, "plus 128", "One side is uint8, and the other int8 with its zero moved."},
    };
    const Numbers mean{0.485, 0.456, 0.406}, deviation{0.229, 0.224, 0.225};
    const std::string imageNet = "standardised by ImageNet's mean and deviation";
    addStandardising(known, 1, mean, deviation, imageNet, standardised);
    addStandardising(known, 1 / 255.0, mean, deviation, "divided by 255 and " + imageNet, standardised);
    addStandardising(
        known, 255, mean, deviation, "multiplied by 255 and " + imageNet,
        "ImageNet's mean and deviation are for pixels from 0 to 1, and were applied to 0 to 255.");
    for (const Numbers& caffe : {Numbers{104, 117, 123}, Numbers{103.939, 116.779, 123.68}})
        addStandardising(known, 1, caffe, {1, 1, 1}, "centred on Caffe's mean " + numbersText(caffe),
                         "One side subtracts a mean colour, as models trained in Caffe want.");
    return known;
}

const std::vector<KnownAffine>& knownAffines() {
    static const std::vector<KnownAffine> known = makeKnownAffines();
    return known;
}

std::optional<Affine> affineAlong(const Pairs& pairs, std::optional<std::size_t> axis) {
    const std::vector<std::vector<Pair>> slices = pairs.slices(axis);
    for (const KnownAffine& known : knownAffines()) {
        bool fits = known.scales.size() == slices.size();
        for (std::size_t i = 0; fits && i < slices.size(); ++i)
            fits = Line{known.scales[i], known.offsets[i]}.fits(slices[i]);
        if (fits) return Affine{axis, known.scales, known.offsets};
    }
    Affine affine{axis};
    Line last;
    for (const std::vector<Pair>& slice : slices) {
        // A short slice fits many lines, so it keeps its neighbour's if it can.
        const std::optional<Line> line = last.fits(slice) ? last : lineThrough(slice);
        if (!line) return std::nullopt;
        last = *line;
        affine.scales.push_back(last.scale);
        affine.offsets.push_back(last.offset);
    }
    return affine;
}

bool areAll(const Numbers& numbers, double value) {
    return std::ranges::count(numbers, value) == std::ssize(numbers);
}

/// Returns the divisors, if the scales are more simply written as those.
std::optional<Numbers> divisorsOf(Numbers scales) {
    for (double& scale : scales) {
        const double divisor = toDigits(1 / scale, 6);
        if (scale <= 0 || scale > 1 || 1 / divisor != scale) return std::nullopt;
        scale = divisor;
    }
    return scales;
}

std::string affinePhrase(const Affine& affine) {
    Words parts;
    const std::optional<Numbers> divisors = divisorsOf(affine.scales);
    if (!areAll(affine.scales, 1))
        parts.push_back(divisors ? "divided by " + numbersText(*divisors)
                                 : "times " + numbersText(affine.scales));
    Numbers offsets = affine.offsets;
    const bool subtracts = std::ranges::max(offsets) <= 0;
    for (double& offset : offsets) offset = subtracts ? -offset : offset;
    if (!areAll(offsets, 0)) parts.push_back((subtracts ? "minus " : "plus ") + numbersText(offsets));
    return fmt::format("{}", fmt::join(parts, ", "));
}

int changesAmong(const Numbers& numbers, double neutral) {
    int changes = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i)
        changes += numbers[i] != neutral && (i == 0 || numbers[i] != numbers[i - 1]) ? 1 : 0;
    return changes;
}

} // namespace

std::optional<Affine> affineThrough(const Pairs& pairs) {
    if (Line{}.fits(pairs.list)) return std::nullopt;
    for (const std::optional<std::size_t> axis : pairs.channelAxes()) {
        if (auto affine = affineAlong(pairs, axis)) return affine;
    }
    return std::nullopt;
}

Relation affineRelation(const Affine& affine, const Pairs& pairs) {
    const auto settingOf = [&](const Numbers& numbers) {
        return affine.axis ? Setting(numbers) : Setting(numbers.front());
    };
    Relation relation{.kind = "affine",
                      .phrase = affinePhrase(affine),
                      .because = affine.axis
                                     ? "Each channel or column has its own scale or offset: another mean and "
                                       "deviation, or coordinates in other units."
                                     : "The two sides scale or offset their values differently.",
                      .numbers = {{"scale", settingOf(affine.scales)}, {"offset", settingOf(affine.offsets)}},
                      .fitted = changesAmong(affine.scales, 1) + changesAmong(affine.offsets, 0)};
    for (const KnownAffine& known : knownAffines()) {
        if (known.scales != affine.scales || known.offsets != affine.offsets) continue;
        relation.phrase = known.phrase;
        relation.because = known.because;
        relation.fitted = 1;
    }
    const std::optional<Numbers> divisors = divisorsOf(affine.scales);
    const Tensor factor = pairs.operand(divisors.value_or(affine.scales), affine.axis, pairs.floatType());
    const Tensor addend = pairs.operand(affine.offsets, affine.axis, pairs.floatType());
    relation.write = [=, dtype = pairs.dtype](StepWriter& writer, const Reference& x) {
        Reference result = asFloat(writer, x, dtype);
        if (!areAll(affine.scales, 1))
            result = writer.combine(divisors ? "divide" : "multiply", result, factor);
        return areAll(affine.offsets, 0) ? result : writer.combine("add", result, addend);
    };
    return relation;
}

} // namespace loupe::relations
