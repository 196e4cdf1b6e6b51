#pragma once

#include "engine/io/models/model_graph.h"

namespace loupe {

/// These are the levels that a tensor is rounded to: value = (level − zeroPoint) × scale.
struct Quantiser {
    double scale = 1;
    double zeroPoint = 0;
    DType dtype = DType::Int8;

    double lowest() const;
    double highest() const;
};

/// This says where a model has the values that the next layer reads.
struct LayerTap {
    const GraphNode* node = nullptr;
    /// It is the node's own output, or that of the Dequantize after it.
    std::string tensor;
    std::optional<Quantiser> quantiser;
    /// The tensor holds the quantiser's levels, and not yet their values.
    bool holdsLevels = false;
};

struct LayerPair {
    /// It is the tensor's name in our model.
    std::string name;
    LayerTap ours;
    LayerTap theirs;
    /// Something before it ranks or filters, so that the least change may reorder it.
    bool followsRanking = false;
};

/// Pairs the computed tensors of two models by name, in our graph's order, looking through Quantize and
/// Dequantize pairs and inserted casts.
std::vector<LayerPair> pairLayers(const ModelGraph& ours, const ModelGraph& theirs);

} // namespace loupe
