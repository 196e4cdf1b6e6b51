#include "engine/model/layers/layer_probe.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/tensor_math.h"
#include "engine/tensor/statistics.h"

namespace loupe {

std::vector<Tensor> LayerProbe::read(const std::vector<LayerTap>& taps, const NamedTensors& cuts) const {
    NetworkRequest request{model, inputs, {}, choice, true};
    request.inputs.insert(request.inputs.end(), cuts.begin(), cuts.end());
    for (const LayerTap& tap : taps) {
        if (std::ranges::count(request.outputs, tap.tensor) == 0) request.outputs.push_back(tap.tensor);
    }
    const NetworkResult result = networks.run(request, stop);
    const std::unique_ptr<Backend> host = makeCpuBackend(1);
    Launcher launcher({*host, *host});
    std::vector<Tensor> tensors;
    for (const LayerTap& tap : taps) {
        Tensor& tensor = tensors.emplace_back(
            result.outputs[std::ranges::find(request.outputs, tap.tensor) - request.outputs.begin()]);
        if (!tap.holdsLevels) continue;
        const Tensor levels = combine(launcher, Binary::Subtract, castTo(launcher, tensor, DType::Float32),
                                      constant(tap.quantiser->zeroPoint));
        tensor = combine(launcher, Binary::Multiply, levels, constant(tap.quantiser->scale));
    }
    return tensors;
}

void forEachPair(const Tensor& a, const Tensor& b,
                 const std::function<void(std::span<const double>, std::span<const double>)>& visit) {
    constexpr Index chunkLength = 2048;
    double first[chunkLength], second[chunkLength];
    for (Index begin = 0, size = a.size(); begin < size; begin += chunkLength) {
        const std::size_t length = std::min(chunkLength, size - begin);
        readNumbers(a, begin, 1, {first, length});
        readNumbers(b, begin, 1, {second, length});
        visit({first, length}, {second, length});
    }
}

double decibelsBetween(const Tensor& ours, const Tensor& theirs) {
    double signal = 0, noise = 0;
    forEachPair(ours, theirs, [&](std::span<const double> here, std::span<const double> there) {
        for (std::size_t i = 0; i < here.size(); ++i) {
            if (!std::isfinite(here[i])) continue;
            signal += here[i] * here[i];
            noise += (here[i] - there[i]) * (here[i] - there[i]);
        }
    });
    return noise == 0 ? INFINITY : std::isfinite(noise) ? 10 * std::log10(signal / noise) : -INFINITY;
}

Tensor floatsAs(DType dtype, const Tensor& tensor) {
    if (!isFloat(dtype) || !isFloat(tensor.dtype())) return tensor;
    const std::unique_ptr<Backend> host = makeCpuBackend(1);
    Launcher launcher({*host, *host});
    return castTo(launcher, tensor, dtype);
}

} // namespace loupe
