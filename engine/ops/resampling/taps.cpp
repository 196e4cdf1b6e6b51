#include "engine/ops/resampling/taps.h"

#include <algorithm>
#include <cmath>

namespace loupe::ops::resampling {
namespace {

/// Returns where output `i` lies, with the inputs at whole numbers. Libraries differ in the type of `Real`.
template <class Real>
Real positionOf(const Attributes& attrs, const ResizedAxis& axis, Index i) {
    const auto at = static_cast<Real>(i);
    if (attrs.is("coordinates", "align_corners"))
        return axis.output == 1
                   ? 0
                   : at * (static_cast<Real>(axis.input - 1) / static_cast<Real>(axis.output - 1));
    const Real step = axis.factor ? static_cast<Real>(1 / *axis.factor)
                                  : static_cast<Real>(axis.input) / static_cast<Real>(axis.output);
    if (attrs.is("coordinates", "asymmetric")) return at * step;
    if (attrs.is("coordinates", "pytorch_half_pixel") && axis.output == 1) return 0;
    return (at + Real(0.5)) * step - Real(0.5);
}

/// ONNX Runtime divides by the factor where others multiply by its inverse, which moves the ties.
float dividedPosition(const Attributes& attrs, const ResizedAxis& axis, Index i) {
    const auto at = static_cast<float>(i);
    if (attrs.is("coordinates", "align_corners"))
        return axis.output == 1
                   ? 0
                   : at * static_cast<float>(axis.input - 1) / static_cast<float>(axis.output - 1);
    const float factor = axis.factor ? static_cast<float>(*axis.factor)
                                     : static_cast<float>(axis.output) / static_cast<float>(axis.input);
    if (attrs.is("coordinates", "asymmetric")) return at / factor;
    if (attrs.is("coordinates", "pytorch_half_pixel") && axis.output == 1) return 0;
    return (at + 0.5F) / factor - 0.5F;
}

double filterAt(const Attributes& attrs, double offset) {
    const double distance = std::abs(offset);
    if (attrs.is("method", "linear")) return std::max(0.0, 1 - distance);
    const double a = attrs.has("cubic_a") ? attrs.number("cubic_a") : attrs.flag("antialias") ? -0.5 : -0.75;
    if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}

std::vector<Tap> filterTaps(const Attributes& attrs, const ResizedAxis& axis, Index i) {
    const double step =
        axis.factor ? 1 / *axis.factor : static_cast<double>(axis.input) / static_cast<double>(axis.output);
    const double stretch = attrs.flag("antialias") ? std::max(step, 1.0) : 1;
    const double reach = (attrs.is("method", "linear") ? 1 : 2) * stretch;
    double position = attrs.is("arithmetic", "float32") ? positionOf<float>(attrs, axis, i)
                                                        : positionOf<double>(attrs, axis, i);
    if (attrs.has("cubic_steps") && attrs.is("method", "cubic") && !attrs.flag("antialias")) {
        const auto steps = static_cast<double>(attrs.integer("cubic_steps"));
        position = std::nearbyint(position * steps) / steps;
    }
    const bool skipsOutside =
        attrs.is("edges", "skip") || (attrs.is("edges", "skip_if_antialiased") && attrs.flag("antialias"));
    std::vector<Tap> taps;
    for (auto source = static_cast<Index>(std::floor(position - reach)) + 1;
         static_cast<double>(source) <= position + reach; ++source) {
        const Index inside = std::clamp<Index>(source, 0, axis.input - 1);
        const double weight = filterAt(attrs, (static_cast<double>(source) - position) / stretch);
        if (weight != 0 && (inside == source || !skipsOutside)) taps.push_back({inside, weight});
    }
    if (taps.empty()) taps.push_back({std::clamp<Index>(std::llround(position), 0, axis.input - 1), 1});
    return taps;
}

std::vector<Tap> areaTaps(const Attributes& attrs, const ResizedAxis& axis, Index i) {
    // In units of 1 / output of an input, every edge is a whole number.
    const Index begin = i * axis.input, end = begin + axis.input;
    std::vector<Tap> taps;
    for (Index source = begin / axis.output; source * axis.output < end; ++source) {
        const Index covered =
            std::min(end, (source + 1) * axis.output) - std::max(begin, source * axis.output);
        taps.push_back({source, attrs.is("area_edges", "whole") ? 1 : static_cast<double>(covered)});
    }
    return taps;
}

} // namespace

std::vector<Index> nearestSources(const Attributes& attrs, const ResizedAxis& axis) {
    const std::string& rule = attrs.word("nearest_rule");
    const double step = static_cast<double>(axis.input) / static_cast<double>(axis.output);
    const float shortStep = axis.factor ? static_cast<float>(1 / *axis.factor)
                                        : static_cast<float>(axis.input) / static_cast<float>(axis.output);
    std::vector<Index> sources;
    double walked = step / 2;
    for (Index i = 0; i < axis.output; ++i, walked += step) {
        const float position = dividedPosition(attrs, axis, i);
        double source = rule == "half_down" ? std::ceil(position - 0.5F)
                        : rule == "half_up" ? std::floor(position + 0.5F)
                        : rule == "up"      ? std::ceil(position)
                                            : position;
        if (rule == "corner") source = static_cast<float>(i) * shortStep;
        if (rule == "centre")
            source = attrs.is("arithmetic", "fixed22") ? walked : (static_cast<float>(i) + 0.5F) * shortStep;
        sources.push_back(std::clamp<Index>(static_cast<Index>(std::floor(source)), 0, axis.input - 1));
    }
    return sources;
}

Taps tapsOf(const Attributes& attrs, const ResizedAxis& axis) {
    Taps all;
    for (Index i = 0; i < axis.output; ++i) {
        std::vector<Tap>& taps = all.emplace_back(attrs.is("method", "area") ? areaTaps(attrs, axis, i)
                                                                             : filterTaps(attrs, axis, i));
        double total = 0;
        for (const Tap& tap : taps) total += tap.weight;
        for (Tap& tap : taps) tap.weight /= total == 0 ? 1 : total;
    }
    return all;
}

Taps reversedTaps(const Taps& taps, Index inputs) {
    Taps reversed(inputs);
    for (Index output = 0; output < std::ssize(taps); ++output) {
        for (const Tap& tap : taps[output]) reversed[tap.source].push_back({output, tap.weight});
    }
    return reversed;
}

} // namespace loupe::ops::resampling
