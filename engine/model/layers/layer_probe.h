#pragma once

#include "engine/model/layers/layer_pairs.h"
#include "engine/network/networks.h"

namespace loupe {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Reads inner tensors of one model. Its functions throw Error and Cancelled.
struct LayerProbe {
    Networks& networks;
    std::shared_ptr<const ModelGraph> model;
    NamedTensors inputs;
    RuntimeChoice choice;
    std::stop_token stop;

    /// Returns real values, even for a tap that holds levels. `cuts` are fed in place of what makes them.
    std::vector<Tensor> read(const std::vector<LayerTap>& taps, const NamedTensors& cuts = {}) const;
};

/// Calls `visit` with the same stretch of two real tensors of one size, until both are done.
void forEachPair(const Tensor& a, const Tensor& b,
                 const std::function<void(std::span<const double>, std::span<const double>)>& visit);

double decibelsBetween(const Tensor& ours, const Tensor& theirs);
Tensor floatsAs(DType dtype, const Tensor& tensor);

} // namespace loupe
