#include "engine/model/layers/collapse.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/tensor/statistics.h"
#include "kernels/error.h"

namespace loupe {
namespace {

using Layers = std::vector<MeasuredLayer>;

/// A working int8 model stays above this in most layers, even where one of them dips.
constexpr double healthyDecibels = 12;

/// Returns the layers that a layer's node reads.
std::vector<const MeasuredLayer*> sourcesOf(const MeasuredLayer& layer, const Layers& layers) {
    std::vector<const MeasuredLayer*> sources;
    for (const MeasuredLayer& other : layers) {
        const Words& inputs = layer.pair.ours.node->inputs;
        if (std::ranges::count(inputs, other.pair.name) + std::ranges::count(inputs, other.pair.ours.tensor) >
            0)
            sources.push_back(&other);
    }
    return sources;
}

/// A dip that the later layers recover from is no collapse.
bool staysLost(const Layers& layers, std::size_t first) {
    Index later = 0, poor = 0;
    for (std::size_t i = first; i < layers.size(); ++i) {
        later += !layers[i].pair.followsRanking;
        poor += !layers[i].pair.followsRanking && layers[i].decibels < healthyDecibels;
    }
    return 2 * poor > later;
}

/// A runtime without float16 kernels keeps float32 between nodes, and so recovers from an overflow that a
/// device would not. This feeds the layer back in as it was read, and looks at the last layers.
bool overflowSpreads(const MeasuredLayer& layer, const Layers& layers, const LayerProbe& ours,
                     const LayerProbe& theirs) try {
    if (layer.decibels != -INFINITY) return false;
    const Tensor stored = theirs.read({layer.pair.theirs}).front();
    if (stored.dtype() != DType::Float16) return false;
    std::set<const MeasuredLayer*> inner{&layer};
    for (const MeasuredLayer& each : layers) {
        if (!each.pair.followsRanking)
            std::ranges::copy(sourcesOf(each, layers), std::inserter(inner, inner.end()));
    }
    std::vector<LayerTap> ourTaps, theirTaps;
    for (const MeasuredLayer& each : layers) {
        if (each.pair.followsRanking || inner.contains(&each)) continue;
        ourTaps.push_back(each.pair.ours);
        theirTaps.push_back(each.pair.theirs);
    }
    const std::vector<Tensor> here = ours.read(ourTaps),
                              there = theirs.read(theirTaps, {{layer.pair.theirs.tensor, stored}});
    return !std::ranges::equal(here, there, [](const Tensor& a, const Tensor& b) {
        return a.shape() == b.shape() && decibelsBetween(a, b) >= lostDecibels;
    });
} catch (const Error&) {
    return false;
}

/// Coordinates drown the scores in the ratio of a tensor that holds both, so this looks at what was joined.
std::optional<std::string> sharedScaleIn(const MeasuredLayer& layer, const Layers& layers) {
    const std::optional<Quantiser>& quantiser = layer.pair.theirs.quantiser;
    const GraphNode& node = *layer.pair.ours.node;
    if (!quantiser || !node.op.ends_with("Concat") || layer.pair.ours.quantiser) return std::nullopt;
    for (const MeasuredLayer* part : sourcesOf(layer, layers)) {
        // Values that never pass 1 beside others that reach the hundreds are scores beside coordinates.
        if (part->largest == 0 || part->largest > 1.001 || quantiser->scale < 0.25 ||
            part->decibels < lostDecibels)
            continue;
        return fmt::format(
            "It joins {}, whose values reach {:.3g}, with others that reach {:.4g}, and all share one scale "
            "of {:.3g}. So scores that share a scale with coordinates keep {}. "
            "Leave this Concat and what follows it in float, or give the scores an output of their own.",
            part->pair.name, part->largest, layer.largest, quantiser->scale,
            counted(static_cast<Index>(std::round(1 / quantiser->scale)) + 1, "level"));
    }
    return std::nullopt;
}

/// This is what a quantiser alone does to a tensor.
struct Damage {
    double decibels = 0;
    bool isMostlyClipping = false;
};

Damage damageBy(const Quantiser& quantiser, const Tensor& tensor) {
    double signal = 0, clipping = 0, rounding = 0;
    const double lowest = quantiser.lowest(), highest = quantiser.highest();
    forEachPair(tensor, tensor, [&](std::span<const double> values, std::span<const double>) {
        for (const double value : values) {
            const double held = std::max(lowest, std::min(value, highest));
            signal += value * value;
            clipping += std::pow(value - held, 2);
            rounding += std::pow(held - std::nearbyint(held / quantiser.scale) * quantiser.scale, 2);
        }
    });
    return {10 * std::log10(signal / (clipping + rounding)), clipping > rounding};
}

std::string damageText(const Quantiser& quantiser, const Tensor& tensor) {
    const Statistics range = statisticsOf(tensor);
    if (damageBy(quantiser, tensor).isMostlyClipping)
        return fmt::format(
            "is clipped to the range {:.4g} to {:.4g}, and its values run from {:.4g} to {:.4g}",
            quantiser.lowest(), quantiser.highest(), range.lowest, range.highest);
    return fmt::format(
        "is rounded to steps of {:.3g} over the range {:.4g} to {:.4g}, and its values have a deviation of "
        "{:.3g}",
        quantiser.scale, quantiser.lowest(), quantiser.highest(), range.deviation);
}

/// This runs the layer alone, once in each model with the other's inputs.
class Blame {
public:
    Blame(const MeasuredLayer& layer, const Layers& layers, const LayerProbe& ours, const LayerProbe& theirs)
        : layer_(layer.pair), sources_(sourcesOf(layer, layers)), ours_(ours), theirs_(theirs) {
        std::vector<LayerTap> here{layer_.ours}, there{layer_.theirs};
        for (const MeasuredLayer* source : sources_) {
            here.push_back(source->pair.ours);
            there.push_back(source->pair.theirs);
        }
        here_ = ours.read(here);
        there_ = theirs.read(there);
    }

    std::string text() const {
        const Statistics theirRange = statisticsOf(there_[0]), ourRange = statisticsOf(here_[0]);
        if (const Index wild = there_[0].size() - theirRange.finite;
            wild > here_[0].size() - ourRange.finite) {
            const double largest = std::max(-ourRange.lowest, ourRange.highest);
            const std::string values =
                fmt::format("{} not finite there", counted(wild, "value is", "values are"));
            if (there_[0].dtype() != DType::Float16) return values + '.';
            return largest > 65504
                       ? fmt::format(
                             "It overflows float16, which ends at 65504: it reaches {:.6g} here, and {}. "
                             "Keep this node in float32.",
                             largest, values)
                       : fmt::format(
                             "In float16, {}, although the result would fit. Keep this node in float32.",
                             values);
        }
        if (const auto& quantiser = layer_.theirs.quantiser;
            quantiser && damageBy(*quantiser, here_[0]).decibels < healthyDecibels)
            return fmt::format(
                "It {}. That alone leaves {:.1f} dB. Calibrate on photos like this one, prepared in the same "
                "way.",
                damageText(*quantiser, here_[0]), damageBy(*quantiser, here_[0]).decibels);
        if (std::ranges::any_of(sources_, [](const MeasuredLayer* source) {
                return source->pair.ours.holdsLevels || source->pair.theirs.holdsLevels;
            }))
            return "Its own rounding is not the cause, so the fault is in its weights or its input.";

        const double inherited = decibelsBetween(here_[0], aloneIn(ours_, &LayerPair::ours, here_, there_)),
                     own = decibelsBetween(here_[0], aloneIn(theirs_, &LayerPair::theirs, there_, here_));
        const std::string figures =
            fmt::format("Our {} on their input gives {:.1f} dB, and theirs on our input {:.1f} dB.",
                        layer_.ours.node->op, inherited, own);
        if (own <= inherited)
            return fmt::format("The fault is in the node itself{}. {}", weightsText(), figures);
        return fmt::format(
            "It magnifies the error in its input{}. {} Keep that input in float, or give it more bits.",
            inputText(), figures);
    }

private:
    Tensor aloneIn(const LayerProbe& probe, LayerTap LayerPair::*side, const std::vector<Tensor>& own,
                   const std::vector<Tensor>& other) const {
        NamedTensors cuts;
        for (std::size_t i = 0; i < sources_.size(); ++i)
            cuts.emplace_back((sources_[i]->pair.*side).tensor, floatsAs(own[i + 1].dtype(), other[i + 1]));
        return probe.read({layer_.*side}, cuts).front();
    }

    std::string inputText() const {
        const auto worst = std::ranges::min_element(sources_, {}, &MeasuredLayer::decibels);
        if (worst == sources_.end()) return {};
        const LayerPair& source = (*worst)->pair;
        std::string text = fmt::format(", {}, which still has {:.1f} dB", source.name, (*worst)->decibels);
        if (const auto& quantiser = source.theirs.quantiser)
            text += " and " + damageText(*quantiser, here_[worst - sources_.begin() + 1]);
        return text;
    }

    /// Says so if the node's weights share one scale that some of its channels vanish under.
    std::string weightsText() const {
        const Words& inputs = layer_.theirs.node->inputs;
        const GraphNode* stored = inputs.size() > 1 ? theirs_.model->producerOf(inputs[1]) : nullptr;
        const auto& constants = theirs_.model->constants;
        if (!stored || !stored->op.ends_with("DequantizeLinear") || stored->inputs.size() < 2 ||
            !constants.contains(stored->inputs[0]) || !constants.contains(stored->inputs[1]))
            return {};
        const Tensor levels = constants.at(stored->inputs[0])(), scale = constants.at(stored->inputs[1])();
        if (scale.size() != 1 || levels.rank() < 2 || levels.size() == 0) return {};
        const Index channels = levels.shape()[0], length = levels.size() / channels;
        Index faint = 0;
        for (Index channel = 0; channel < channels; ++channel) {
            std::vector<double> weights(length);
            readNumbers(levels, channel * length, 1, weights);
            faint += std::ranges::max(weights) - std::ranges::min(weights) < 8;
        }
        if (faint == 0) return {};
        return fmt::format(
            ": all its weights share one scale, which leaves {} of its {} channels fewer than 8 levels; "
            "quantise per channel",
            faint, channels);
    }

    const LayerPair& layer_;
    const std::vector<const MeasuredLayer*> sources_;
    const LayerProbe& ours_;
    const LayerProbe& theirs_;
    /// The layer comes first, and then its sources.
    std::vector<Tensor> here_, there_;
};

} // namespace

std::optional<Collapse> collapseAmong(const Layers& layers, const LayerProbe& ours,
                                      const LayerProbe& theirs) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
        const MeasuredLayer& layer = layers[i];
        if (layer.pair.followsRanking) continue;
        if (const std::optional<std::string> message = sharedScaleIn(layer, layers))
            return Collapse{layer.pair.name, *message};
        if (layer.decibels >= lostDecibels || layer.largest == 0) continue;
        if (!staysLost(layers, i) && !overflowSpreads(layer, layers, ours, theirs)) continue;
        const std::string fall =
            std::isinf(layer.decibels)
                ? fmt::format("The signal is lost at this {}. ", layer.pair.ours.node->op)
                : fmt::format("The signal falls to {:.1f} dB at this {}, and most later layers stay poor. ",
                              layer.decibels, layer.pair.ours.node->op);
        try {
            return Collapse{layer.pair.name, fall + Blame(layer, layers, ours, theirs).text()};
        } catch (const Error& error) {
            return Collapse{layer.pair.name,
                            fmt::format("{}Its cause could not be tested: {}.", fall, error.what())};
        }
    }
    return std::nullopt;
}

} // namespace loupe
