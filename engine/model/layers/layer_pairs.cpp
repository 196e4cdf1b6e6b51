#include "engine/model/layers/layer_pairs.h"

#include <algorithm>
#include <set>

#include "kernels/scalar.h"

namespace loupe {
namespace {

bool quantises(const GraphNode& node) {
    return node.op.ends_with("QuantizeLinear") && !node.op.ends_with("DynamicQuantizeLinear");
}

bool dequantises(const GraphNode& node) {
    return node.op.ends_with("DequantizeLinear");
}

/// Converters keep a tensor's name, and add an ending where they need a second one.
std::string stemOf(std::string name) {
    for (const std::string_view ending : {"_QuantizeLinear_Input", "_quantized", "_fp16", "_cast_to_fp16"}) {
        if (name.ends_with(ending)) name.resize(name.size() - ending.size());
    }
    return name;
}

/// This lists the layers of one model.
class Taps {
public:
    explicit Taps(const ModelGraph& model) : model_(model) {
        for (const GraphNode& node : model.nodes) {
            for (const std::string& tensor : node.reads()) readers_[tensor].push_back(&node);
        }
        std::set<std::string> computed;
        for (const DeclaredTensor& input : model.inputs) computed.insert(input.name);
        const std::vector<bool> needed = model.nodesBehind(model.outputs, {});
        for (std::size_t place = 0; place < needed.size(); ++place) {
            const GraphNode& node = model.nodes[place];
            if (!needed[place] || std::ranges::none_of(node.reads(), [&](const std::string& tensor) {
                    return computed.contains(tensor);
                }))
                continue;
            computed.insert(node.outputs.begin(), node.outputs.end());
            for (const std::string& tensor : node.outputs) add(node, tensor);
        }
    }

    std::vector<std::pair<std::string, LayerTap>> inOrder;
    std::map<std::string, LayerTap> byStem;

private:
    void add(const GraphNode& node, const std::string& tensor) {
        if (tensor.empty() || quantises(node)) return;
        const LayerTap tap = tapOf(node, tensor);
        // A Dequantize only shows a layer that is listed already, but another model may know that by this
        // name.
        if (byStem.try_emplace(stemOf(tensor), tap).second && !dequantises(node))
            inOrder.emplace_back(tensor, tap);
    }

    std::optional<Quantiser> quantiserAt(const GraphNode& node, std::size_t scaleAt) const {
        const auto constantAt = [&](std::size_t input) -> std::optional<Tensor> {
            const auto found = input < node.inputs.size() ? model_.constants.find(node.inputs[input])
                                                          : model_.constants.end();
            return found == model_.constants.end() ? std::nullopt : std::optional(found->second());
        };
        const std::optional<Tensor> scale = constantAt(scaleAt), zero = constantAt(scaleAt + 1);
        if (!scale || scale->size() != 1 || !isFloat(scale->dtype()) ||
            (zero && (zero->size() != 1 || !isInteger(zero->dtype()))))
            return std::nullopt;
        return Quantiser{scale->number(0), zero ? zero->number(0) : 0, zero ? zero->dtype() : DType::UInt8};
    }

    const GraphNode* onlyReaderOf(const std::string& tensor) const {
        const auto found = readers_.find(tensor);
        return found != readers_.end() && found->second.size() == 1 ? found->second.front() : nullptr;
    }

    const GraphNode* sourceOf(const GraphNode& node) const {
        return node.inputs.empty() ? nullptr : model_.producerOf(node.inputs.front());
    }

    LayerTap tapOf(const GraphNode& node, const std::string& tensor) const {
        // Some converters leave the layer's name on the far side of its rounding.
        if (const GraphNode* rounding = dequantises(node) ? sourceOf(node) : nullptr;
            rounding && quantises(*rounding) && sourceOf(*rounding))
            return {sourceOf(*rounding), tensor, quantiserAt(*rounding, 1)};
        if (const GraphNode* rounding = onlyReaderOf(tensor);
            rounding && quantises(*rounding) && !rounding->outputs.empty()) {
            const auto back = readers_.find(rounding->outputs.front());
            if (back != readers_.end() && dequantises(*back->second.front()))
                return {&node, back->second.front()->outputs.at(0), quantiserAt(*rounding, 1)};
        }
        // In the other form of int8 model, ops take and give levels, and the readers name the scale after the
        // tensor.
        if (const auto readers = readers_.find(tensor);
            readers != readers_.end() && tensor.ends_with("_quantized")) {
            for (const GraphNode* reader : readers->second) {
                const std::size_t input = std::ranges::find(reader->inputs, tensor) - reader->inputs.begin();
                if (const std::optional<Quantiser> quantiser = quantiserAt(*reader, input + 1))
                    return {&node, tensor, quantiser, true};
            }
        }
        return {&node, tensor};
    }

    const ModelGraph& model_;
    std::map<std::string, std::vector<const GraphNode*>> readers_;
};

} // namespace

double Quantiser::lowest() const {
    return (static_cast<double>(lowestOf(dtype)) - zeroPoint) * scale;
}

double Quantiser::highest() const {
    return (static_cast<double>(highestOf(dtype)) - zeroPoint) * scale;
}

std::vector<LayerPair> pairLayers(const ModelGraph& ours, const ModelGraph& theirs) {
    static const std::set<std::string> ranking{"TopK",   "NonMaxSuppression", "NonZero", "ArgMax",
                                               "ArgMin", "Compress"};
    std::set<std::string> ranked;
    for (const GraphNode& node : ours.nodes) {
        if (ranking.contains(node.op) || std::ranges::any_of(node.reads(), [&](const std::string& tensor) {
                return ranked.contains(tensor);
            }))
            ranked.insert(node.outputs.begin(), node.outputs.end());
    }
    const Taps here(ours), there(theirs);
    std::vector<LayerPair> pairs;
    for (const auto& [name, tap] : here.inOrder) {
        if (const auto other = there.byStem.find(stemOf(name)); other != there.byStem.end())
            pairs.push_back({name, tap, other->second, ranked.contains(name)});
    }
    return pairs;
}

} // namespace loupe
