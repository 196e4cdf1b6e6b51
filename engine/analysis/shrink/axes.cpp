#include "engine/analysis/shrink/axes.h"

#include <algorithm>
#include <utility>

#include "engine/analysis/shrink/axis_links.h"
#include "engine/graph/written_boxes.h"

namespace loupe {
namespace {

void linkWrittenBoxes(AxisLinks& links, const std::string& input) {
    for (const char* output : {"boxes", "scores", "classes", "turned"})
        links.join({{input}, 0}, {{input, output}, 0});
    links.fixed.push_back({{input}, 1});
}

void linkStep(AxisLinks& links, const Step& step) {
    if (const auto ownRule = opOf(step).shrink.linkAxes) return ownRule(links, step);
    links.linkInputs(step);
    links.linkExtraOutputs(step);
}

} // namespace

std::vector<SharedAxis> sharedAxesOf(const Experiment& experiment, const Experiment& there,
                                     const RunResult& run) {
    AxisLinks links(run, there);
    for (const Input& input : experiment.inputs) {
        if (holdsWrittenBoxes(input.source)) linkWrittenBoxes(links, input.name);
    }
    for (const Step& step : experiment.steps) linkStep(links, step);

    std::map<TensorAxis, SharedAxis> byRoot;
    for (std::size_t place = 0; place < experiment.inputs.size(); ++place) {
        const Input& input = experiment.inputs[place];
        for (std::size_t number = 0; number < input.source.literal->shape().size(); ++number) {
            const TensorAxis axis{{input.name}, static_cast<Index>(number)};
            if (input.source.literal->shape()[number] < 2 || links.isAmong(links.fixed, axis)) continue;
            SharedAxis& shared = byRoot[links.root(axis)];
            shared.members.emplace_back(place, number);
            shared.contiguous = links.isAmong(links.contiguous, axis);
        }
    }
    std::vector<SharedAxis> all;
    for (auto& [root, shared] : byRoot) all.push_back(std::move(shared));
    // The longest go first, so that later trials are cheap.
    std::ranges::stable_sort(all, std::greater{}, [&](const SharedAxis& shared) {
        return experiment.inputs[shared.members[0].first].source.literal->shape()[shared.members[0].second];
    });
    return all;
}

Tensor entriesOf(const Tensor& tensor, std::size_t axis, const std::vector<Index>& places) {
    Shape shape = tensor.shape();
    const Index extent = std::exchange(shape[axis], std::ssize(places));
    const Index entryBytes = elementCount(shape, axis + 1) * sizeOf(tensor.dtype());
    Buffer buffer = allocateFor(tensor.dtype(), shape);
    char* next = buffer.as<char>();
    const char* from = tensor.values<char>().data();
    for (Index outer = 0, count = elementCount(shape, 0, axis); outer < count; ++outer) {
        for (const Index place : places)
            next = std::copy_n(from + (outer * extent + place) * entryBytes, entryBytes, next);
    }
    if (tensor.dtype() == DType::String)
        buffer = buffer.keepingAlive(std::make_shared<Buffer>(tensor.buffer()));
    return {tensor.dtype(), shape, buffer};
}

} // namespace loupe
