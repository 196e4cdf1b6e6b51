#include "engine/analysis/shrink/axes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/analysis/trials.h"
#include "engine/graph/written_boxes.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/dilation/windows.h"

namespace loupe {
namespace {

using Axis = std::pair<Reference, Index>;

/// Union-find over the axes of every tensor. A wrong guess costs only trials that fail to run.
class Linker {
public:
    explicit Linker(const RunResult& run) : run_(run) {}

    Axis root(Axis axis) const {
        while (parents_.contains(axis)) axis = parents_.at(axis);
        return axis;
    }
    bool isAmong(const std::vector<Axis>& marked, const Axis& axis) const {
        return std::ranges::any_of(marked, [&](const Axis& other) { return root(other) == root(axis); });
    }

    void linkBoxes(const std::string& input) {
        for (const char* output : {"boxes", "scores", "classes"}) join({{input}, 0}, {{input, output}, 0});
        fixed.push_back({{input}, 1});
    }

    void linkStep(const Step& step, bool picksRows) {
        const Reference result{step.name};
        const auto at = [&](const char* port) { return step.inputs.at(port); };
        if (step.op == "nms") return linkSuppression(step);
        if (signatureOf(step).findPort("filter")) {
            linkWindows(step);
        } else if (step.op == "gradient") {
            alignRight(at("wrt"), result);
            if (step.inputs.contains("seed")) alignRight(at("seed"), at("of"));
        } else if (opOf(step).elementwise && !rearranges(step.attrs)) {
            for (const auto& [port, source] : step.inputs) alignRight(source, result);
            if (picksRows && rankOf(at("condition")) == 1 && rankOf(result) > 0)
                joinIfEqual({at("condition"), 0}, {result, 0});
        } else if (step.op == "resize_bilinear") {
            for (const Index back : {3, 2})
                contiguous.emplace_back(at("x"), std::max<Index>(rankOf(at("x")), 3) - back);
            fixed.emplace_back(at("size"), 0);
        } else if (step.op != "where" && step.op != "shape") {
            for (const auto& [port, source] : step.inputs) alignByExtent(source, result);
        }
        for (const ExtraOutput& output : signatureOf(step).extraOutputs) {
            if (run_.find({step.name, output.name})) alignByExtent({step.name, output.name}, result);
        }
    }

    std::vector<Axis> fixed, contiguous;

private:
    const Shape& shapeOf(const Reference& reference) const { return run_.tensors.at(reference).shape(); }
    Index rankOf(const Reference& reference) const { return std::ssize(shapeOf(reference)); }

    void join(const Axis& a, const Axis& b) {
        if (const Axis from = root(a), to = root(b); from != to) parents_[from] = to;
    }
    void joinIfEqual(const Axis& a, const Axis& b) {
        if (shapeOf(a.first)[a.second] == shapeOf(b.first)[b.second]) join(a, b);
    }

    void alignRight(const Reference& a, const Reference& b) {
        for (Index back = 1; back <= std::min(rankOf(a), rankOf(b)); ++back)
            joinIfEqual({a, rankOf(a) - back}, {b, rankOf(b) - back});
    }

    /// For ops that drop, add or reorder axes: each goes to the first free one of its extent.
    void alignByExtent(const Reference& a, const Reference& b) {
        Shape free = shapeOf(b);
        for (Index axis = 0; axis < rankOf(a); ++axis) {
            const auto twin = std::ranges::find(free, shapeOf(a)[axis]);
            if (twin == free.end() || *twin == 1) continue;
            join({a, axis}, {b, twin - free.begin()});
            *twin = -1;
        }
    }

    void linkSuppression(const Step& step) {
        const Reference& boxes = step.inputs.at("boxes");
        const Reference& scores = step.inputs.at("scores");
        join({boxes, rankOf(boxes) - 2}, {scores, rankOf(scores) - 1});
        if (rankOf(boxes) == 3) join({boxes, 0}, {scores, 0});
        if (step.inputs.contains("classes")) join({step.inputs.at("classes"), 0}, {scores, 0});
        fixed.emplace_back(boxes, rankOf(boxes) - 1);
    }

    void linkWindows(const Step& step) {
        const Reference& x = step.inputs.at("x");
        const Reference& filter = step.inputs.at("filter");
        Shape axes(rankOf(x));
        std::iota(axes.begin(), axes.end(), 0);
        const Shape nhwc = ImageLayout(attributesOf(step), static_cast<int>(axes.size())).nhwc(axes, -1);
        contiguous.insert(contiguous.end(), {{x, nhwc[1]}, {x, nhwc[2]}});
        fixed.insert(fixed.end(), {{filter, 0}, {filter, 1}});
        if (rankOf(filter) == 3 && nhwc[3] >= 0) join({filter, 2}, {x, nhwc[3]});
        if (rearranges(step.attrs)) return alignByExtent(x, {step.name});
        for (const Index axis : axes) join({x, axis}, {{step.name}, axis});
    }

    const RunResult& run_;
    std::map<Axis, Axis> parents_;
};

} // namespace

std::vector<SharedAxis> sharedAxesOf(const Experiment& experiment, const Experiment& against,
                                     const RunResult& run) {
    Linker linker(run);
    for (const Input& input : experiment.inputs) {
        if (holdsWrittenBoxes(input.source)) linker.linkBoxes(input.name);
    }
    for (const Step& step : experiment.steps) {
        const auto picksRows = [](const Step& each) { return attributesOf(each).is("broadcast", "rows"); };
        linker.linkStep(step, picksRows(step) || picksRows(*against.findStep(step.name)));
    }

    std::map<Axis, SharedAxis> byRoot;
    for (std::size_t place = 0; place < experiment.inputs.size(); ++place) {
        const Input& input = experiment.inputs[place];
        for (std::size_t number = 0; number < input.source.literal->shape().size(); ++number) {
            const Axis axis{{input.name}, static_cast<Index>(number)};
            if (input.source.literal->shape()[number] < 2 || linker.isAmong(linker.fixed, axis)) continue;
            SharedAxis& shared = byRoot[linker.root(axis)];
            shared.members.emplace_back(place, number);
            shared.contiguous = linker.isAmong(linker.contiguous, axis);
        }
    }
    std::vector<SharedAxis> all;
    for (auto& [root, shared] : byRoot) all.push_back(std::move(shared));
    // The longest first, so that later trials are cheap.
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
    if (tensor.dtype() == DType::String) buffer = buffer.keeping(std::make_shared<Buffer>(tensor.buffer()));
    return {tensor.dtype(), shape, buffer};
}

} // namespace loupe
