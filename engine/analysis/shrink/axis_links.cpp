#include "engine/analysis/shrink/axis_links.h"

#include <algorithm>

#include "engine/op_api/rearrangement.h"

namespace loupe {

void AxisLinks::join(const TensorAxis& a, const TensorAxis& b) {
    if (const TensorAxis from = root(a), to = root(b); from != to) parents_[from] = to;
}

void AxisLinks::joinIfEqual(const TensorAxis& a, const TensorAxis& b) {
    if (shapeOf(a.first)[a.second] == shapeOf(b.first)[b.second]) join(a, b);
}

void AxisLinks::alignRight(const Reference& a, const Reference& b) {
    for (Index back = 1; back <= std::min(rankOf(a), rankOf(b)); ++back)
        joinIfEqual({a, rankOf(a) - back}, {b, rankOf(b) - back});
}

void AxisLinks::alignByExtent(const Reference& a, const Reference& b) {
    Shape free = shapeOf(b);
    for (Index axis = 0; axis < rankOf(a); ++axis) {
        const auto twin = std::ranges::find(free, shapeOf(a)[axis]);
        if (twin == free.end() || *twin == 1) continue;
        join({a, axis}, {b, twin - free.begin()});
        *twin = -1;
    }
}

void AxisLinks::linkInputs(const Step& step) {
    const bool broadcasts = opOf(step).elementwise && !rearranges(step.attrs);
    for (const auto& [port, source] : step.inputs)
        broadcasts ? alignRight(source, {step.name}) : alignByExtent(source, {step.name});
}

void AxisLinks::linkExtraOutputs(const Step& step) {
    for (const ExtraOutput& output : signatureOf(step).extraOutputs) {
        if (has({step.name, output.name})) alignByExtent({step.name, output.name}, {step.name});
    }
}

TensorAxis AxisLinks::root(TensorAxis axis) const {
    while (parents_.contains(axis)) axis = parents_.at(axis);
    return axis;
}

bool AxisLinks::isAmong(const std::vector<TensorAxis>& marked, const TensorAxis& axis) const {
    return std::ranges::any_of(marked, [&](const TensorAxis& other) { return root(other) == root(axis); });
}

} // namespace loupe
